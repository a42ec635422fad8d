"""Markov clustering finds how a karate club split, from who met whom outside it.

The network is from Wayne Zachary's study (1977), as shipped with NetworkX: pip install networkx
"""

from collections import Counter

import networkx as nx

from mlpjet.clustering import markov_clusters

club = nx.karate_club_graph()
clusters = markov_clusters(nx.to_scipy_sparse_array(club, weight=None))

agreeing = 0
for cluster in range(clusters.max() + 1):
    members = [member for member in club if clusters[member] == cluster]
    side, count = Counter(club.nodes[member]["club"] for member in members).most_common(1)[0]
    agreeing += count
    print(f"Cluster {cluster}: {count} of its {len(members)} members went with {side}: {members}")
print(f"The clusters tell the side of {agreeing} of {len(club)} members.")
