"""An opened dataset that can be closed, pickled and used again, as xarray expects of its files."""

import hashlib
import multiprocessing
import pickle
import weakref

from paso._dataset import Dataset
from paso._group import Group, Step

# open_mfdataset may have thousands of datasets, each with some descriptors.
_MOST_OPEN = 64

# The datasets that are open in this process, oldest first. One that is taken out closes when its last read ends.
# Each change is one atomic operation, so there is no lock for a fork or a finalizer to trip over.
_open_roots: dict[str, Group] = {}

_sources: "weakref.WeakValueDictionary[str, Source]" = weakref.WeakValueDictionary()


class Source:
    """Its copies in a process share one open dataset, so that dask does not open that for each chunk.

    The token is the same wherever these steps of this run are opened, and differs once they are rewritten.
    """

    def __init__(self, path: str, token: str, pickled_root: bytes, stays_open: bool) -> None:
        self.path = path
        self.token = token
        self._pickled_root = pickled_root
        _sources[token] = self
        if not stays_open:
            weakref.finalize(self, _open_roots.pop, token, None)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.path, self.token, self._pickled_root)

    @property
    def root(self) -> Group:
        """If that has to be opened again, its reads refuse a dataset that was rewritten."""
        root = _open_roots.get(self.token)
        if root is None:
            root = pickle.loads(self._pickled_root)
            _keep_open(self.token, root)
        return root

    def close(self) -> None:
        _open_roots.pop(self.token, None)


def _unpickle(path: str, token: str, pickled_root: bytes) -> Source:
    # A worker drops its copy after each task, so there the dataset stays open for the next.
    is_worker = multiprocessing.parent_process() is not None
    return _sources.get(token) or Source(path, token, pickled_root, stays_open=is_worker)


def _keep_open(token: str, root: Group) -> None:
    _open_roots[token] = root
    for oldest in list(_open_roots)[:-_MOST_OPEN]:
        _open_roots.pop(oldest, None)


def source_of(run: Dataset, root: Group) -> Source:
    """The root is the run or one of its steps."""
    reader = run._scope.reader
    step = root.number if isinstance(root, Step) else None
    token = hashlib.sha256(repr((reader.address, reader.snapshot, reader.parameters, step)).encode()).hexdigest()[:32]
    source = _sources.get(token) or Source(run.path, token, pickle.dumps(root), stays_open=False)
    _keep_open(token, root)
    return source
