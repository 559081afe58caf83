"""Write dates in a document's language."""

from datetime import datetime

lazy from babel import Locale, UnknownLocaleError
lazy from babel.dates import format_date

from coursekit.parsing.blocks import Document


def format_long_date(iso_date: str, document: Document) -> str:
    """Return `iso_date` as in "5 March 2027", followed by its time if it has one."""
    moment = datetime.fromisoformat(iso_date)
    try:
        locale = Locale.parse(str(document.metadata.get("lang", "en")), sep="-")
    except UnknownLocaleError, ValueError:
        return iso_date
    time = f", {moment:%H:%M} {moment:%Z}".rstrip() if ":" in iso_date else ""
    return format_date(moment, "long", locale) + time
