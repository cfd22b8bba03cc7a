import os
import signal
import threading
import time

import pytest

from tsckit.toolkit import Cancelled, CancelToken, WorkerPool


def until_cancelled(token):
    while True:
        token.check()
        time.sleep(0.001)


@pytest.mark.parametrize("threads", [1, 3])
def test_answers_come_in_the_order_of_the_tasks(threads):
    def square(token, number):
        time.sleep(0.001 * (number % 3))
        return number**2

    with WorkerPool(threads) as pool:
        assert pool.run(square, range(20)) == [number**2 for number in range(20)]
        assert pool.run(square, []) == []


def test_the_threads_run_together_on_their_own_scratch_and_end_with_the_block():
    together, before = threading.Barrier(3, timeout=30), threading.active_count()

    def work(scratch, task):
        together.wait()
        return id(scratch)

    with WorkerPool(3, lambda token: []) as pool:
        first, second = (set(pool.run(work, range(3))) for _ in range(2))
    assert len(first) == 3
    assert second == first
    assert threading.active_count() == before


def test_progress_is_reported_on_the_calling_thread_only():
    seen, together = [], threading.Barrier(2, timeout=30)
    with WorkerPool(2) as pool:
        pool.run(
            lambda *_: together.wait(), range(6), lambda n: seen.append((n, threading.get_ident()))
        )
    assert [thread for _, thread in seen] == [threading.get_ident()] * 3
    assert seen[-1][0] in (5, 6)


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_stops_the_other_threads_and_is_raised(in_caller):
    caller, together = threading.get_ident(), threading.Barrier(2, timeout=30)

    def work(token, task):
        together.wait()
        if (threading.get_ident() == caller) == in_caller:
            raise ZeroDivisionError
        until_cancelled(token)

    with pytest.raises(ZeroDivisionError), WorkerPool(2) as pool:
        pool.run(work, range(9))


def test_ctrl_c_stops_every_thread():
    before = threading.active_count()

    def work(token, task):
        if task == 1:
            os.kill(os.getpid(), signal.SIGINT)
        until_cancelled(token)

    with pytest.raises(KeyboardInterrupt), WorkerPool(2) as pool:
        pool.run(work, range(9))
    assert threading.active_count() == before


def test_no_task_starts_after_the_deadline_and_no_partial_answer_is_returned():
    started = []

    def work(token, task):
        started.append(task)
        token.cancel_after(0 if task == 2 else 3600)

    with pytest.raises(Cancelled), WorkerPool(1) as pool:
        pool.run(work, range(9))
    assert started == [0, 1, 2]


def test_a_deadline_can_move_but_cancelling_is_final():
    token = CancelToken(0)
    with pytest.raises(Cancelled):
        token.check()
    token.cancel_after(3600)
    token.check()
    token.cancel()
    token.cancel_after(3600)
    with pytest.raises(Cancelled):
        token.check()
