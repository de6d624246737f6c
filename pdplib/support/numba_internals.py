"""Two extensions of numba that serve compiling.py. Nobody need read them to follow the library.

Our kernels are made of many small helpers, which pass tuples of many arrays. Left to itself numba
takes twice as long to compile that, and a user's first fit would wait for it.
"""

from collections.abc import Callable
from typing import Any

from numba import extending, types
from numba.core import cgutils, codegen, compiler
from numba.core.typing import templates


class HelperCompiler(compiler.Compiler):
    """Compiles a helper only as a part of the kernels that call it, and not also by itself."""

    def compile_extra(self, function: Callable) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


class _HelperLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"  # which LLVM drops if nothing calls it
        self._shared_module = self._final_module.clone()  # what the callers will link
        super()._optimize_final_module()


class TupleReference(types.Type):
    """The type of a NamedTuple that is passed as one pointer, and not as hundreds of numbers."""

    def __init__(self, cls: Any, field_types: list) -> None:
        self.instance_class = cls
        self.content = types.Tuple(field_types)
        super().__init__(f"{cls.__name__}({', '.join(map(str, field_types))})")


@extending.register_model(TupleReference)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: TupleReference) -> None:
        pointer = manager.lookup(types.CPointer(numba_type.content))
        super().__init__(manager, numba_type, pointer.get_value_type())


@extending.unbox(TupleReference)
def _from_python(numba_type: TupleReference, instance: Any, c: Any) -> Any:
    content = c.unbox(numba_type.content, instance)
    data = c.context.get_value_as_data(c.builder, numba_type.content, content.value)
    pointer = cgutils.alloca_once_value(c.builder, data)
    return extending.NativeValue(pointer, content.is_error, content.cleanup)


@extending.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = TupleReference

    def generic_resolve(self, numba_type: TupleReference, name: str) -> Any:  # type: ignore
        fields = dict(zip(numba_type.instance_class._fields, numba_type.content, strict=True))
        return fields.get(name)


@extending.lower_getattr_generic(TupleReference)
def _read_field(context: Any, builder: Any, numba_type: Any, pointer: Any, name: str) -> Any:
    position = numba_type.instance_class._fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, position)
    field = builder.load(address)
    field.set_metadata(
        "invariant.load", builder.module.add_metadata([])
    )  # so that it can leave a loop
    return context.get_data_as_value(builder, numba_type.content[position], field)
