"""Sources as a model file's records: a flat list, in which each can name earlier ones."""

from reform.adapted.sources import (
    BasisSource,
    Blend,
    EffectSource,
    FourierSource,
    GaussianSource,
    LinearSource,
    OffsetSource,
    PredictorSource,
    RankSource,
    Source,
    TreeSource,
)
from reform.former.groups import Mixture
from reform.former.predictor import Predictor
from reform.learners.effects import Effects
from reform.learners.trees import Trees
from reform.storage.schema import Record
from reform.tables.bins import Bins


def to_records(whole: Source) -> tuple[list[Record], list[Record]]:
    """The bins and the sources, each once. The last source is the `whole`."""
    all_bins: dict[Bins, int] = {}
    places: dict[Source, int] = {}
    records: list[Record] = []

    def place(source: Source) -> int:
        if source not in places:
            records.append(record(source))
            places[source] = len(records) - 1
        return places[source]

    def record(source: Source) -> Record:
        match source:
            case Blend(sources, weights, intercept):
                parts = list(map(place, sources))
                return {
                    "kind": "blend",
                    "sources": parts,
                    "weights": weights,
                    "intercept": intercept,
                }
            case OffsetSource(inner, intercept, known):
                return {"kind": "lift", "source": place(inner), "level": intercept, "places": known}
            case LinearSource(weights, unit):
                return {"kind": "linear", "weights": weights, "unit": unit}
            case GaussianSource(mixture):
                return {"kind": "gaussians", "mixture": mixture.to_record()}
            case RankSource(bins, centres, weights):
                number = all_bins.setdefault(bins, len(all_bins))
                return {"kind": "ranks", "bins": number, "centres": centres, "weights": weights}
            case FourierSource(columns, frequencies, weights):
                return {
                    "kind": "waves",
                    "columns": columns,
                    "frequencies": frequencies,
                    "weights": weights,
                }
            case BasisSource(columns, reads, frequencies, weights):
                return {
                    "kind": "basis",
                    "columns": columns,
                    "reads": place(reads),
                    "frequencies": frequencies,
                    "weights": weights,
                }
            case EffectSource(effects):
                return {"kind": "effects", "effects": effects.to_record()}
            case PredictorSource(predictor):
                return {"kind": "predictor", "predictor": predictor.to_record()}
            case TreeSource(bins, trees, averaged, read, guesses):
                return {
                    "kind": "trees",
                    "bins": all_bins.setdefault(bins, len(all_bins)),
                    "trees": trees.to_record(),
                    "averaged": averaged,
                    "reads": None if read is None else place(read),
                    "guesses": guesses,
                }
        raise ValueError(f"A model file cannot hold a {type(source).__name__}.")

    place(whole)
    return [bins.to_record() for bins in all_bins], records


def from_records(bin_records: list[Record], records: list[Record]) -> Source:
    bins = list(map(Bins.from_record, bin_records))
    sources: list[Source] = []

    def source(record: Record) -> Source:
        match record["kind"]:
            case "blend":
                parts = [sources[place] for place in record["sources"]]
                return Blend(parts, record["weights"], record["intercept"])
            case "lift":
                return OffsetSource(sources[record["source"]], record["level"], record["places"])
            case "linear":
                return LinearSource(record["weights"], record["unit"])
            case "gaussians":
                return GaussianSource(Mixture.from_record(record["mixture"]))
            case "ranks":
                return RankSource(bins[record["bins"]], record["centres"], record["weights"])
            case "basis":
                read = sources[record["reads"]]
                return BasisSource(
                    record["columns"], read, record["frequencies"], record["weights"]
                )
            case "effects":
                return EffectSource(Effects.from_record(record["effects"]))
            case "predictor":
                return PredictorSource(Predictor.from_record(record["predictor"]))
            case "waves":
                return FourierSource(record["columns"], record["frequencies"], record["weights"])
        reads = None if record["reads"] is None else sources[record["reads"]]
        trees = Trees.from_record(record["trees"])
        return TreeSource(bins[record["bins"]], trees, record["averaged"], reads, record["guesses"])

    for record in records:
        sources.append(source(record))
    return sources[-1]
