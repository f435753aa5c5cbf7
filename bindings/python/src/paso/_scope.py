"""What a group or a variable is a part of: all steps of a file, or one step."""

from functools import cached_property

from paso._cells import QUICK_STEPS, Cells, SeriesCells, StepCells
from paso._errors import DamagedError, InvalidError, NotFoundError
from paso._history import Form, History, common_shape, stretches_of
from paso._names import AttributeIndex, Tree, quoted
from paso._native.header import Kind
from paso._native.interrupt import interruptible
from paso._native.selection import select_step
from paso._native.variable import VariableHandle
from paso._reader import FileReader, Reader


class FileScope:
    """All steps of a file."""

    step = None

    def __init__(self, reader: FileReader) -> None:
        self.reader = reader

    def __reduce__(self) -> tuple[object, ...]:
        return FileScope, (self.reader,)

    def check_open(self) -> None:
        self.reader.check_open()

    def attributes(self) -> AttributeIndex:
        return self.reader.attributes(None)

    @cached_property
    def tree(self) -> Tree:
        reader = self.reader
        step_count = reader.snapshot.step_count
        names = interruptible(reader.list_intact, reader.handle.variable_names, 0, step_count) if step_count else []
        return Tree(names, self.attributes().owners())

    def find(self, name: str) -> bool:
        """Reports whether a variable is stored under exactly that name."""
        if self.reader.snapshot.step_count > QUICK_STEPS:
            return interruptible(self.reader.find, name) is not None
        return self.reader.find(name) is not None

    def cells(self, name: str) -> Cells:
        reader = self.reader
        step_count = reader.snapshot.step_count
        handle = reader.variable(name)
        periods = interruptible(handle.periods) if step_count > QUICK_STEPS else handle.periods()
        try:
            stretches = stretches_of(periods, step_count)
        except DamagedError as damage:
            raise DamagedError(f"{reader.path}: variable {quoted(name)}: {damage}") from None
        if not stretches:
            raise NotFoundError(f"{reader.path}: variable {quoted(name)} came after the dataset was opened")
        return SeriesCells(reader, name, History(stretches))


class StepScope:
    """One step of a file or a stream."""

    def __init__(self, reader: Reader, step: int) -> None:
        self.reader = reader
        self.step = step
        # paso.follow has gone on to the next step.
        self.has_ended = False
        self.selection = select_step(step)
        self._found: dict[str, StepCells] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return StepScope, (self.reader, self.step)

    def check_open(self) -> None:
        if self.has_ended:
            raise InvalidError(f"{self.reader.path}: step {self.step} has ended; read what you need inside the loop")
        if self.reader.is_closed:
            self.reader.check_open()

    def attributes(self) -> AttributeIndex:
        self.check_open()
        return self.reader.attributes(self.step)

    @cached_property
    def tree(self) -> Tree:
        # Attributes outlast their step. They make no groups here, or an absent variable would show as one.
        return Tree(self.reader.handle.variable_names(self.selection), ())

    def find(self, name: str) -> bool:
        """Reports whether a variable is stored under exactly that name."""
        handle = self.reader.find(name)
        described = handle.find(self.selection) if handle else None
        if handle is None or described is None:
            return False
        form = Form(described.kind, described.dtype, described.shape)
        if described.kind == Kind.LOCAL_ARRAY:
            form = self._with_blocks(handle, form)
        self._found[name] = StepCells(self.reader, name, self.step, form)
        return True

    def _with_blocks(self, handle: VariableHandle, form: Form) -> Form:
        blocks = handle.blocks(self.selection, form.dtype)
        return form._replace(shape=(len(blocks), *common_shape([block.count for block in blocks])))

    def cells(self, name: str) -> Cells:
        if name not in self._found and not self.find(name):
            raise NotFoundError(f"{self.reader.path}: variable {quoted(name)} is not in step {self.step}")
        return self._found[name]


Scope = FileScope | StepScope
