"""The boosting baseline with its trees in emlearn's C, behind the same preprocessing as ours."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from searchrun_trainer.portable.rul.members import BoostedTrees
from searchrun_trainer.portable.trees import Tree

METHODS = ("loadable", "inline")
_LARGEST = 32_000  # of its 16-bit features


class RandomForestRegressor:
    """emlearn takes no boosted trees, but goes by a class's name. A forest's prediction is the mean
    of its trees', so the leaves are multiplied by their number."""

    def __init__(self, trees: tuple[Tree, ...], scales: np.ndarray) -> None:
        self.estimators_ = [
            SimpleNamespace(
                tree_=_as_scikit_learns(tree, len(trees), scales), n_features_in_=len(scales)
            )
            for tree in trees
        ]


def with_emlearn(folder: Path, member: BoostedTrees, method: str) -> None:
    """Rewrites the compiled baseline in this folder."""
    import emlearn

    source = (folder / "model.c").read_text()
    features = int(re.search(r"float summaries\[(\d+)\]", source)[1])
    largest = np.full(features, 1e-3)
    for tree in member.trees:
        np.maximum.at(largest, tree.feature, np.abs(tree.threshold))
    scales = _LARGEST / largest
    forest = emlearn.convert(
        RandomForestRegressor(member.trees, scales), method=method, dtype="int16_t"
    )
    code = forest.save(name="peer", include_proba=False)
    for header in Path(emlearn.includedir).glob("eml_*.h"):
        (folder / header.name).write_bytes(header.read_bytes())
    (folder / "peer.h").write_text(f"#pragma GCC system_header\n{code}")
    glue = f"""
        #include "peer.h"
        static const float peer_scales[] = {{{", ".join(f"{scale:.7e}f" for scale in scales)}}};
        static float peer_sum(const float *features) {{
            int16_t integers[{features}];
            for (int i = 0; i < {features}; i++) {{
                const float scaled = features[i] * peer_scales[i];
                integers[i] = (int16_t)smaller(larger(scaled, -32767), 32767);
            }}
            return peer_predict(integers, {features});
        }}
    """
    source = re.sub(r"sum_of_trees\(&trees_1, ", "peer_sum(", source)
    source = source.replace("/* Members */", glue)
    ignored = "".join(
        f'#pragma GCC diagnostic ignored "-Wunused-{kind}"\n'
        for kind in ("function", "const-variable")
    )
    (folder / "model.c").write_text(ignored + source)


def _as_scikit_learns(tree: Tree, factor: int, scales: np.ndarray) -> SimpleNamespace:
    is_leaf = tree.left == np.arange(len(tree.left))
    return SimpleNamespace(
        node_count=len(tree.value),
        children_left=np.where(is_leaf, -1, tree.left),
        children_right=np.where(is_leaf, -1, tree.right),
        feature=tree.feature,
        threshold=np.round(tree.threshold * scales[tree.feature]),
        value=factor * tree.value[:, None, None],
    )
