"""Generate programs that a student might type, by chaining random steps."""

import random
import re

SETUP = """
mixed = pd.DataFrame({
    "x": [1.5, np.nan, -3.25, 1.5, 2e6, 0.0, 7.125],
    "k": [3, -1, 0, 3, 12, 5, 100000],
    "g": ["b", "a", None, "b", "long name", "a", "b"],
    "ok": [True, False, True, True, False, False, True],
})
mixed["level"] = pd.Categorical(list("hlmhlmm"), categories=["l", "m", "h"])
limit = 40
"""
# For each table: its numeric columns, and its categorical columns.
TABLES = {
    "lakes": (["tree_density", "debris_area", "cabin_density"], ["lake", "cabin_density"]),
    "penguins": (["bill_length", "bill_depth", "body_mass"], ["species", "sex", "island"]),
    "houses": (["price", "area", "bedrooms"], ["central_air", "bedrooms", "neighbourhood"]),
    "mixed": (["x", "k", "ok"], ["g", "ok", "level"]),
}
SUMMARIES = "mean sum std var min max median count nunique sem idxmax idxmin"
# Keyed by the kind of the current value, $, and of the result. A and B are numeric columns, G and H
# categorical, and C either; T is the first table, N an integer, V a number, F a reduction and O an operator.
STEPS = {
    "table": {
        "table": """$.head(N) ¦ $.tail(N) ¦ $.dropna() ¦ $.dropna(subset=["C"]) ¦ $[["A", "G"]]
            ¦ $[["A", "B"]] ¦ $[T.A > T.A.median()] ¦ $[lambda t: t.G == t.G.iloc[0]]
            ¦ $.loc[lambda t: t.A.notna() & (t.B < V)] ¦ $.iloc[N:] ¦ $.iloc[::2] ¦ $.iloc[[N, 0, 0]]
            ¦ $[1:N] ¦ $.loc[1:N] ¦ $.loc[[2, N], ["A", "G"]] ¦ $.iloc[:N, :2] ¦ $.loc[:, "A":"B"]
            ¦ $.assign(z=lambda t: t.A O t.B) ¦ $.assign(A=V, w="word") ¦ $.assign(z=T.A.head(3))
            ¦ $.assign(z=lambda t: np.where(t.A > V, "high", "low")) ¦ $.sample(N, random_state=1)
            ¦ $.sample(frac=1, replace=True, random_state=np.random.default_rng(2)) ¦ $.sort_values("C")
            ¦ $.sort_values("C", ascending=False, kind="stable") ¦ $.sort_index(ascending=False)
            ¦ $.sort_values(["G", "A"], ascending=[True, False]) ¦ $.drop(columns="C") ¦ $.drop(N)
            ¦ $.drop($.index[1]) ¦ $.drop(["A"], axis=1) ¦ $.reset_index() ¦ $.reset_index(drop=True)
            ¦ $.set_index("C") ¦ $.rename(columns={"A": "other name"}) ¦ $.round(N) ¦ $.describe()
            ¦ $.describe().T ¦ $.isna() ¦ $.fillna(0) ¦ $.nlargest(N, "A") ¦ $.nsmallest(N, "A")
            ¦ $.corr(numeric_only=True) ¦ $[["A", "B"]].cov() ¦ $[["A", "B"]] O V
            ¦ $[["A", "B"]] O T[["A", "B"]].mean() ¦ np.log($[["A", "B"]])
            ¦ $.query("A > @limit or B <= 3") ¦ $.query("1 < A < 2000 & G not in ['a', 'male']")
            ¦ $.select_dtypes("number") ¦ $.astype({"A": float}) ¦ $[["A", "B"]].agg(["mean", "F"])
            ¦ pd.concat([$, T.head(2)]) ¦ pd.concat([$, $], ignore_index=True)
            ¦ pd.get_dummies($[["A", "G"]]) ¦ pd.crosstab($.G, $.H)
            ¦ $.groupby(["G", "H"]).A.F().unstack() ¦ $.groupby("G", as_index=False).A.F()
            ¦ $.groupby("G")[["A", "B"]].F() ¦ $.groupby("G").mean(numeric_only=True)
            ¦ $.groupby("G").A.describe() ¦ $.groupby(["G", "H"]).agg(n=("A", "size"), m=("B", "F"))
            ¦ $.groupby("G").A.agg(["count", "F"]) ¦ $.groupby("G").agg({"A": "F"})
            ¦ list($.groupby("G"))[0][1] ¦ pd.DataFrame($[["A", "B"]].to_numpy())
            ¦ $.groupby("G").apply(lambda t: pd.Series({"n": len(t), "a": t.A.mean()}))
            ¦ changed($, "t['z'] = t.A * 2") ¦ changed($, "t.loc[t.A > V, 'B'] = V")
            ¦ changed($, "t.A O= 2") ¦ changed($, "t.iloc[1, 1] = V")
            ¦ changed($, "c = t.A; c.iloc[0] = 1") ¦ changed($, "del t['A']")
            ¦ changed($, "t.loc[99] = 0")""",
        "column": """$.A ¦ $.A ¦ $["C"] ¦ $.G ¦ $.iloc[N] ¦ $.loc[N] ¦ $.iloc[:, 1] ¦ $.loc[$.A > V, "C"]
            ¦ $.dtypes ¦ $.loc[1, ["A", "B"]] ¦ $.F(numeric_only=True) ¦ $[["A", "B"]].F()
            ¦ $[["A", "B"]].F(axis=1) ¦ $.isna().sum() ¦ $.groupby("G").A.F() ¦ $.groupby("G").size()
            ¦ $.groupby(["G", "H"])["A"].F() ¦ $.A.groupby($.G).F() ¦ $.groupby($.A > V).B.F()
            ¦ $.groupby("G").A.transform("F") ¦ $.groupby("G").A.apply(np.ptp)
            ¦ $.groupby("G").A.transform(lambda c: c - c.mean())
            ¦ $.groupby("G").apply(lambda t: t.A.max()) ¦ $.groupby("G").A.agg(lambda c: c.max())
            ¦ $[["A", "B"]] @ np.array([1, 0.5]) ¦ next($.iterrows())[1]""",
        "end": """len($) ¦ $.shape ¦ $.columns ¦ $.index ¦ list($) ¦ $.to_numpy() ¦ $[["A", "B"]].values
            ¦ $.loc[N, "C"] ¦ $.iloc[N, 1] ¦ "A" in $ ¦ bool($) ¦ $.empty
            ¦ [name for name, _ in $.groupby("G")] ¦ $.to_string() ¦ list($.itertuples())[:2]
            ¦ np.asarray($[["A"]]) ¦ np.mean($[["A", "B"]]) ¦ $.nonesuch ¦ $["nonesuch"]
            ¦ np.std($[["A", "B"]]) ¦ np.sum($[["A", "B"]]) ¦ ll.table($).source ¦ $.index[N]
            ¦ $.index.tolist()""",
    },
    "column": {
        "column": """$ O V ¦ V O $ ¦ $ O T.A ¦ T.A.to_numpy() O $ ¦ $ O list(range(len($))) ¦ -$ ¦ ~$
            ¦ abs($) ¦ $ > V ¦ $ == "male" ¦ $ != T.B ¦ ($ > V) & ($ < 1000) ¦ ($ > V) | $.isna()
            ¦ np.log($) ¦ np.sqrt($) ¦ np.maximum($, V) ¦ np.float64(2) O $ ¦ np.round($, 1)
            ¦ np.clip($, 1, 50) ¦ np.cumsum($) ¦ np.argsort($) ¦ round($) ¦ $.head(N) ¦ $[1:N]
            ¦ $[[0, N]] ¦ $[$ > V] ¦ $[T.A > V] ¦ $.iloc[::-1] ¦ $.dropna() ¦ $.fillna(V)
            ¦ $.astype(float) ¦ $.astype(int) ¦ $.astype(str) ¦ $.astype("category") ¦ $.sort_values()
            ¦ $.sort_index() ¦ $.sort_values(ascending=False, kind="stable") ¦ $.value_counts()
            ¦ $.value_counts(normalize=True) ¦ $.describe() ¦ $.quantile([0.1, 0.5])
            ¦ $.isin([0, 3, "a", "Gentoo"]) ¦ $.between(1, 50) ¦ $.map({"male": 1, "a": 0, "b": 2})
            ¦ $.map({3: "three", 0: "none"}) ¦ $.apply(lambda v: v * 2) ¦ $.shift(N) ¦ $.diff()
            ¦ $.where($ > V) ¦ $.where($ > V, 0) ¦ $.nlargest(N) ¦ $.rename("new")
            ¦ $.reset_index(drop=True) ¦ $.drop(N) ¦ $.str.upper() ¦ $.str.contains("a") ¦ $.str.len()
            ¦ $.sample(N, random_state=3) ¦ $.agg(["min", "F"]) ¦ $.reindex([2, 1, 999])
            ¦ pd.Series($.to_numpy()) ¦ pd.Series(list($), name="n") ¦ pd.Series($.to_dict())
            ¦ pd.concat([$, T.A]) ¦ changed($, "t[t > V] = V") ¦ changed($, "u = t; u O= 2")
            ¦ changed($, "t.iloc[0] = np.nan")""",
        "table": """$.to_frame() ¦ $.reset_index()
            ¦ pd.get_dummies($.head(9), drop_first=True, dtype=int) ¦ pd.DataFrame({"one": $, "two": V})
            ¦ pd.concat([$, $.rename("b")], axis=1)""",
        "end": """$.F() ¦ $.F() ¦ $.std(ddof=0) ¦ np.std($) ¦ np.var($, ddof=1) ¦ np.mean($) ¦ np.sum($)
            ¦ np.median($) ¦ np.max($) ¦ np.argmax($) ¦ np.ptp($) ¦ np.percentile($, 90) ¦ np.sort($)
            ¦ np.unique($) ¦ np.diff($) ¦ np.cov($, $) ¦ np.column_stack([$, $]) ¦ np.where($)[0]
            ¦ np.prod($.head(2)) ¦ np.repeat($, 2) ¦ sum($) ¦ max($) ¦ $ @ $ ¦ np.ones((2, len($))) @ $
            ¦ $.corr(T.B) ¦ $.cov(T.B) ¦ $.quantile(0.3) ¦ $.any() ¦ $.all() ¦ $[N] ¦ $[-1] ¦ $.iloc[-1]
            ¦ $["mean"] ¦ $.unique() ¦ $.tolist() ¦ $.values ¦ $.to_numpy() ¦ $.index ¦ $.name ¦ $.dtype
            ¦ N in $ ¦ float($) ¦ f"{$:.1f}" ¦ dict($.head(3)) ¦ np.arange(len($))[$ > V]
            ¦ ll.table($).source
            ¦ np.random.default_rng(1).permutation($) ¦ np.random.default_rng(1).choice($, 2) ¦ np.r_[$, 1]
            ¦ np.average($, weights=T.B) ¦ np.nanmean($) ¦ np.take($, [0])
            ¦ np.delete($, 0) ¦ np.isnan($) ¦ np.logical_and($, T.B) ¦ np.searchsorted($, V) ¦ sorted($)
            ¦ np.histogram($, 3) ¦ np.digitize($, [1, 40]) ¦ np.transpose($) ¦ np.outer($, [1, 2])""",
    },
}
STEPS = {
    kind: [
        (result_kind, " ".join(step.split()))
        for result_kind, steps in by_result.items()
        for step in steps.split("¦")
    ]
    for kind, by_result in STEPS.items()
}
OPTIONS = {
    "precision": [1, 2, 3, 9],
    "max_rows": [None, 2, 5, 8, 200],
    "max_columns": [None, 4, 50],
    "max_colwidth": [None, 8, 20],
    "width": [40, 120, None],
    "float_format": ["'{:,.2f}'.format", "lambda v: f'{v:.3g}'"],
    "colheader_justify": ["'left'"],
}


def generate_program_with_options(seed):
    """Return the program for `seed`, preceded by changes to pandas' display options."""
    rng = random.Random(seed)
    templates = ["pd.set_option('display.{}', {})\n", "pd.options.display.{} = {}\n"]
    names = rng.sample([*OPTIONS], rng.choice([1, 1, 2]))
    return "".join(
        rng.choice(templates).format(name, rng.choice(OPTIONS[name])) for name in names
    ) + generate_program(seed)


def generate_program(seed):
    """Return a program of a few lines, the last of which assigns `value`."""
    rng = random.Random(seed)
    table = rng.choice([*TABLES, "mixed", "lakes"])
    numbers, groups = TABLES[table]
    kind, lines = "table", [f"value = {table}.copy()"]
    if rng.random() < 0.4:
        kind, lines = "column", [f"value = {table}.{rng.choice(numbers + groups[:1])}"]
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        if kind == "end":
            break
        kind, step = rng.choice(STEPS[kind])
        substitutions = dict(zip("ABGH", rng.sample(numbers, 2) + rng.sample(groups, 2), strict=True)) | {
            "T": table,
            "C": rng.choice(numbers + groups),
            "N": str(rng.choice([0, 1, 2, 3, 5, 70])),
            "V": str(rng.choice([0, 2, 3, 40, 1000, 0.5, 1e-7, -1])),
            "F": rng.choice(SUMMARIES.split()),
            "O": rng.choice(["+", "-", "*", "/", "**", "//", "%"]),
        }
        source = re.sub(
            r"(?<!\)\.)\bT\b|\b[ABGHCNVFO]\b",
            lambda match, substitutions=substitutions: substitutions[match[0]],
            step,
        )
        lines.append("value = " + source.replace("$", "value"))
    return "\n".join(lines)
