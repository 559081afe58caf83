"""The course's colours, one for each role, shared by the plots and the site's CSS.

The hues follow Okabe and Ito's colour-blind-safe set. Plots are drawn in the light colours; the site
swaps each for its dark counterpart, so a figure that uses only these is legible in both themes.
"""

LIGHT = {
    "paper": "#fcfbf8",  # the background
    "panel": "#f1efe9",  # behind code and boxes
    "grid": "#e2e0d9",
    "muted": "#56616e",  # axes, and secondary elements
    "ink": "#1d2733",  # text, and the true line in a simulation
    "data": "#0b66a3",  # observations
    "fit": "#a84b00",  # fitted lines and their bands
    "residual": "#ad2e78",
    "smooth": "#087356",  # lowess, or a second model
}

DARK = {
    "paper": "#11171f",
    "panel": "#1b2430",
    "grid": "#2a3542",
    "muted": "#a5b1bf",
    "ink": "#e9edf2",
    "data": "#66baf2",
    "fit": "#f6ab3f",
    "residual": "#f291c2",
    "smooth": "#4ad2a4",
}
