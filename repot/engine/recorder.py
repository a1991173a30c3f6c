"""Run a Pulumi program under a mock monitor, and record what it declares."""

import asyncio
import os
import pickle
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NoReturn, TypeVar

import pulumi
from google.protobuf.json_format import MessageToDict
from pulumi import runtime
from pulumi.runtime.mocks import MockEngine, MockMonitor
from pulumi.runtime.proto import resource_pb2

from repot.engine.aliases import chain_under, former_urns
from repot.engine.declaration import Answers, Declaration, Registration
from repot.errors import RepotError
from repot.model.outputs import WARNING_PREFIX
from repot.model.properties import Properties, map_leaves, reveal, secret
from repot.model.stages import PROJECT

T = TypeVar("T")


def record(
    program: Callable[[], Any],
    stack: str = "test",
    config: Mapping[str, str] | None = None,
    answers: Answers | None = None,
) -> Declaration:
    """Return what `program` declares, in dependency order.

    What `answers` does not give is unknown.
    """
    # The SDK keeps its settings and root resource in globals, so each run needs its own process.
    return _in_fork(partial(_run, program, stack, config or {}, answers or Answers()))


class _Monitor(MockMonitor):
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self.registered: dict[str, Registration] = {}

    def make_urn(self, parent: str, type_: str, name: str) -> str:
        # The stock monitor keeps one ancestor's type. The engine keeps all but the stack's.
        return super().make_urn("", chain_under(parent, type_), name)

    def RegisterStackTransform(self, request: Any) -> NoReturn:
        raise RepotError("Replay cannot run `transforms`. Use `transformations`.")

    def ReadResource(self, request: Any) -> NoReturn:
        raise RepotError(f"Replay has no engine with which to read {request.type}.")

    def Invoke(self, request: Any) -> Any:
        found = self._answers.look_up(request.tok, _plain(request.args))
        response = resource_pb2.ResourceInvokeResponse(unknown=found is None)
        getattr(response, "return").update(found or {})
        return response

    def RegisterResource(self, request: Any) -> Any:
        if request.transforms:
            self.RegisterStackTransform(request)
        new = _registration(self.make_urn(request.parent, request.type, request.name), request)
        if self.registered.setdefault(new.urn, new) is not new:
            raise RepotError(f"Two resources have the URN {new.urn}.")
        new.former_urns = former_urns(new, self.registered)
        if new.custom:
            new.id, new.outputs = self._answers.resource(new)
        # The engine's rule. Without it, a password would reach its users' inputs unmarked.
        marked = [key for key, value in new.inputs.items() if value != reveal(value)]
        for key in new.outputs.keys() & {*marked, *new.secret_outputs}:
            new.outputs[key] = secret(new.outputs[key])
        response = resource_pb2.RegisterResourceResponse(urn=new.urn, id=new.id)
        response.object.update(new.outputs)
        return response

    def RegisterResourceOutputs(self, request: Any) -> None:
        self.registered[request.urn].outputs = _plain(request.outputs)


class _Engine(MockEngine):
    def __init__(self) -> None:
        super().__init__(None)
        self.warnings: list[str] = []

    def Log(self, request: Any) -> None:
        if request.message.startswith(WARNING_PREFIX):
            self.warnings.append(request.message.removeprefix(WARNING_PREFIX))


def _registration(urn: str, request: Any) -> Registration:
    has_trigger = request.HasField("replacement_trigger")
    return Registration(
        urn=urn,
        type=request.type,
        name=request.name,
        custom=request.custom,
        parent=request.parent,
        provider=request.provider,
        version=request.version,
        protect=request.protect,
        inputs=_plain(request.object),
        dependencies=sorted(request.dependencies),
        property_dependencies={
            key: sorted(on.urns) for key, on in request.propertyDependencies.items() if on.urns
        },
        ignore_changes=list(request.ignoreChanges),
        aliases=[MessageToDict(alias) for alias in request.aliases],
        replacement_trigger=MessageToDict(request.replacement_trigger) if has_trigger else None,
        retain_on_delete=request.retainOnDelete,
        secret_outputs=list(request.additionalSecretOutputs),
    )


def _plain(struct: Any) -> Properties:
    """Convert a protobuf struct to plain data.

    It has only floats, but the engine's JSON writes whole ones as integers.
    """

    def whole(leaf: Any) -> Any:
        return int(leaf) if isinstance(leaf, float) and leaf.is_integer() else leaf

    return dict(map_leaves(MessageToDict(struct), whole))


def _run(
    program: Callable[[], Any], stack: str, config: Mapping[str, str], answers: Answers
) -> Declaration:
    monitor, engine = _Monitor(answers), _Engine()
    # Only in a dry run is a missing output unknown. Otherwise it is None.
    runtime.configure(runtime.Settings(PROJECT, stack, monitor, engine, dry_run=True))
    runtime.set_all_config(
        {key if ":" in key else f"{PROJECT}:{key}": value for key, value in config.items()}
    )

    def main() -> Any:
        started = program()
        return started if asyncio.iscoroutine(started) else None

    try:
        asyncio.run(runtime.run_in_stack(main))
    except pulumi.RunError as error:
        raise RepotError(str(error)) from None
    root, *resources = monitor.registered.values()
    return Declaration(root=root, resources=resources, warnings=engine.warnings)


def _in_fork(work: Callable[[], T]) -> T:
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(_outcome(work), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        result, error = pickle.load(pipe)
    os.waitpid(child, 0)
    if error is not None:
        raise error
    value: T = result
    return value


def _outcome(work: Callable[[], T]) -> tuple[T | None, Exception | None]:
    """Return a result or an error.

    Errors cross the pipe as text, since not every exception can be unpickled.
    """
    try:
        return work(), None
    except RepotError as error:
        return None, RepotError(str(error))
    except Exception:
        return None, RuntimeError(f"The program failed under replay:\n{traceback.format_exc()}")
