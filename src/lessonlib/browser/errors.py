"""Exceptions for code that the notebook can run and the browser cannot."""

USE_NOTEBOOK = "Use the lecture's notebook for this."
# Raised again after each cell, so that the cell's own `except` cannot continue to a different result.
RAISED_ERRORS: list["BrowserUnsupportedError"] = []


class BrowserUnsupportedError(NotImplementedError):
    """`feature` is not supported in the browser. `reason` replaces that standard sentence."""

    def __init__(self, feature: str = "", *, reason: str = "") -> None:
        self.reason = reason or f"{feature} is not supported in the browser."
        super().__init__(f"{self.reason} {USE_NOTEBOOK}")
        if not isinstance(self, AttributeError):
            RAISED_ERRORS.append(self)


class UnsupportedAttributeError(BrowserUnsupportedError, AttributeError):
    """An unsupported attribute. `__getattr__` raises this subclass so that `hasattr` still works."""
