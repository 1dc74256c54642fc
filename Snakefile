# snakemake --cores 8                Table 1, Figure 3, the reproduction and the report
# snakemake --cores 8 table1         one part; also figure3, reproduction, report, applications
# snakemake --cores 8 labels         random labels; add --config suite=migration or natural
# snakemake --cores 1 retry          forget failed and timed-out cells
from snakemake.utils import min_version

min_version("9.20")


configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/methods.smk"
include: "workflow/rules/outputs.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        target("all"),


# Methods in other languages are rules of their own.
for method in BENCH.selection.methods.values():
    if method.is_rule:

        include: Path(method.path).resolve()
