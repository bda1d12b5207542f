"""The models of Li, He and Wang's 2023 survey of popularity prediction. See docs/popularity-models.md."""

from ripplecast.learning.catalogue import Entry

_TIMES, _USERS = "repost times", "repost times and reposters' ids"


def _entry(name: str, cls: str, summary: str, needs: str = "", extra: str | None = None) -> Entry:
    return Entry("popularity", name, f"{__name__}.{name.replace('-', '_')}:{cls}", summary, needs, extra)


LITERATURE = [
    _entry("logistic", "Logistic", "Logistic and ridge regression on features and TF-IDF."),
    _entry("svm", "Svm", "Support vector machines with an RBF kernel."),
    _entry("fwm", "Fwm", "An SVM whose features are weighted by information gain."),
    _entry("random-forest", "RandomForest", "A random forest on features and topics."),
    _entry("boosted-trees", "BoostedTrees", "Gradient-boosted trees on features and topics."),
    _entry("lds", "Lds", "Layer-wise deep stacking, which finds its own depth."),
    _entry("bilstm", "BiLstm", "A bidirectional LSTM on the text alone.", "text", "neural"),
    _entry("hawkes", "Hawkes", "A marked Hawkes process with a power-law kernel.", _TIMES),
    _entry("bass", "Bass", "The Bass diffusion curve, with a prior from author and content.", _TIMES),
    _entry("arma", "Arma", "ARMA(2, 1) on the log counts of equal slices of time.", _TIMES),
    _entry("dtw", "Dtw", "The nearest past cascades under dynamic time warping.", _TIMES),
    _entry("acceleration", "Acceleration", "A line in acceleration and count, corrected for the hour.", _TIMES),
    _entry("dtcn", "Dtcn", "A network that attends to recent and periodic earlier posts.", "dates", "neural"),
    _entry("dftc", "Dftc", "A gated mix of trend, bursts, text and metadata, for every age.", extra="neural"),
    _entry("prenets", "PreNets", "A neural point process trained against a critic.", _TIMES, "neural"),
    _entry("sir", "Sir", "The SIR epidemic curve.", _TIMES),
    _entry("rne2vec", "Rne2Vec", "Boosted trees with embeddings of the repost network.", _USERS),
    _entry("deephawkes", "DeepHawkes", "A GRU over repost paths, with a learned decay.", _USERS, "neural"),
    _entry("deepcas", "DeepCas", "A BiGRU with attention over random walks on the cascade.", _USERS, "neural"),
    _entry("coupled-gnn", "CoupledGnn", "Two coupled graph networks: states and influence.", _USERS, "neural"),
]
