import pytest

from tests.azurite import azurite, no_azure_variables

__all__ = ["azurite", "no_azure_variables"]


@pytest.fixture(autouse=True)
def _isolated(no_azure_variables):
    """No test here sees a real account."""
