"""Dask Gateway, which starts Dask clusters for users."""

from repot.components.services.dask_gateway.dask_gateway import DaskGateway, DaskGatewayArgs
from repot.components.services.dask_gateway.settings import CondaStoreAccess, DaskClusters

__all__ = ["CondaStoreAccess", "DaskClusters", "DaskGateway", "DaskGatewayArgs"]
