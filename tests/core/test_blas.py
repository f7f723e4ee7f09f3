from threadpoolctl import threadpool_info, threadpool_limits

from socialml.core.blas import one_blas_thread


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_every_blas_has_one_thread_inside_and_its_own_again_afterwards():
    with threadpool_limits(2, "blas"):
        before = threads()
        with one_blas_thread():
            assert threads() == {1}
        assert threads() == before != {1}
