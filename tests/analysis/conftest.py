import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """Hundreds of small regressions crawl when BLAS threads compete with other test processes."""
    with threadpool_limits(1, "blas"):
        yield
