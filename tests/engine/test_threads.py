import weakref

import numpy as np

from fastcombine._engine.threads import Task


def test_a_task_that_is_called_off_keeps_no_array():
    values = np.ones(3)
    task, reference = Task(values.item, 1), weakref.ref(values)
    del values
    assert reference() is not None
    task.finish()
    assert reference() is None
