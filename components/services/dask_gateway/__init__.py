"""Dask Gateway, which starts Dask clusters for users."""

from repot.components.services.dask_gateway.dask_gateway import DaskGateway, DaskGatewayArgs
from repot.components.services.dask_gateway.settings import Clusters, CondaStoreAccess

__all__ = ["Clusters", "CondaStoreAccess", "DaskGateway", "DaskGatewayArgs"]
