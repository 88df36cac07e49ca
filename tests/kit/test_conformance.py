"""The one suite that every registered estimator and distribution passes."""

from mireg.testing import parametrize_with_checks


@parametrize_with_checks()
def test_conformance(check):
    check()
