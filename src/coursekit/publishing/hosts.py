"""The hosts to which the site can be published."""

import math
from typing import NamedTuple

from coursekit.errors import CourseError


class Host(NamedTuple):
    provider: str  # its name in `quarto publish`
    title: str
    credential_variables: str = ""  # the environment variables that replace an interactive login
    max_megabytes: float = math.inf
    success_message: str = ""


GITHUB_PAGES = Host("gh-pages", "GitHub Pages", max_megabytes=1000)
HOSTS = {
    host.provider: host
    for host in (
        Host("quarto-pub", "Quarto Pub", "QUARTO_PUB_AUTH_TOKEN", max_megabytes=100),
        GITHUB_PAGES,
        Host(
            "posit-connect-cloud",
            "Posit Connect Cloud",
            "POSIT_CONNECT_CLOUD_ACCESS_TOKEN, POSIT_CONNECT_CLOUD_REFRESH_TOKEN "
            "and POSIT_CONNECT_CLOUD_ACCOUNT_ID",
            success_message="The URL above is your dashboard. Give students the site's URL from there.",
        ),
        Host("netlify", "Netlify", "NETLIFY_AUTH_TOKEN"),
        Host("connect", "Posit Connect", "CONNECT_SERVER and CONNECT_API_KEY"),
    )
}
SOURCE_UPLOADING_PROVIDERS = ("confluence", "huggingface")


def get_host(provider: str) -> Host:
    if provider in HOSTS:
        return HOSTS[provider]
    uploads_sources = provider in SOURCE_UPLOADING_PROVIDERS
    reason = "uploads the sources, including instructor notes" if uploads_sources else "is unknown"
    raise CourseError(f"The target '{provider}' {reason}. Choose from: {', '.join(HOSTS)}.")
