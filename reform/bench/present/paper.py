"""Facts from Ye, Zhan, Jiang and Zhou, "Rectify Heterogeneous Models with Semantic Mapping"."""

CITATION = (
    "Rectify Heterogeneous Models with Semantic Mapping (Ye, Zhan, Jiang and Zhou, ICML 2018)"
)
# The methods that the paper compares, in its order. All others are additions.
PAPER_METHODS = [
    "reform_a", "reform_b", "opid", "lssvm_a", "lssvm_ot", "svm", "lssvm", "hfa", "mmdt", "otl",
    "reform_a_ensemble", "reform_b_ensemble", "reform_mlp", "mlp_scratch", "mlp_direct",
]  # fmt: skip
TABLE1_METHODS = PAPER_METHODS[:6]
# Those whose equations the paper gives. For OPID and the SVM, it only names a method.
FULLY_DEFINED_METHODS = ["reform_a", "reform_b", "lssvm_a", "lssvm_ot"]
TABLE1_OVERLAP, TABLE1_SHOTS = 0.1, 2
# The paper's Table 1: the mean and standard deviation for each of its methods.
_TABLE1 = {
    "caltech30": ".262 .013  .248 .011  .128 .042  .256 .009  .219 .006  .123 .017",
    "reut8": ".696 .024  .745 .015  .592 .183  .690 .015  .689 .015  .570 .024",
    "spambase": ".731 .086  .786 .032  .673 .196  .741 .032  .739 .037  .644 .126",
    "waveform": ".609 .051  .497 .036  .516 .077  .514 .022  .459 .041  .344 .024",
    "colic": ".619 .074  .632 .075  .565 .137  .588 .072  .600 .085  .605 .081",
    "credit-g": ".609 .060  .598 .078  .610 .171  .606 .059  .558 .098  .545 .130",
    "mfeat_fou": ".488 .035  .480 .020  .351 .037  .325 .018  .355 .016  .318 .032",
    "optdigits": ".572 .020  .495 .018  .384 .040  .422 .014  .360 .012  .229 .054",
    "spectf": ".569 .128  .634 .142  .463 .061  .589 .133  .592 .120  .301 .028",
}
TABLE1 = {
    (dataset, method): tuple(map(float, cell.split()))
    for dataset, row in _TABLE1.items()
    for method, cell in zip(PAPER_METHODS, row.split("  "), strict=False)
}
# Its last rows: the datasets that each REFORM method wins, ties and loses against each baseline.
_RECORDS = {
    "reform_a": ["6 / 3 / 0", "5 / 4 / 0", "5 / 4 / 0", "8 / 1 / 0"],
    "reform_b": ["7 / 2 / 0", "6 / 1 / 2", "8 / 1 / 0", "8 / 1 / 0"],
}
WIN_TIE_LOSE = {
    (method, rival): record
    for method, records in _RECORDS.items()
    for rival, record in zip(TABLE1_METHODS[2:], records, strict=True)
}
