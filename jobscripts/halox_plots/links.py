"""A bench's links, in groups whose members should be alike, and with its outliers marked."""

import statistics
from dataclasses import dataclass

from halox_plots.reports import Report


@dataclass
class Link:
    ranks: list[int]
    hosts: list[str]
    latency: float
    latency_quartiles: list[float]
    bandwidth: float
    bandwidth_quartiles: list[float]
    slow_in: list[str]  # "latency", "bandwidth", both or neither.


class Group:
    def __init__(self, between_nodes: bool, buffers: str, links: list[Link]) -> None:
        self.between_nodes, self.buffers, self.links = between_nodes, buffers, links
        self.median_latency = statistics.median(link.latency for link in links)
        self.median_bandwidth = statistics.median(link.bandwidth for link in links)

    def slowdown(self, link: Link) -> float:
        return max(link.latency / self.median_latency, self.median_bandwidth / link.bandwidth)


def groups_of(bench: Report) -> list[Group]:
    """Those between nodes first."""
    slow_in: dict[tuple[frozenset[int], str], list[str]] = {}
    for outlier in bench["outliers"]:
        slow_in.setdefault((frozenset(outlier["ranks"]), outlier["buffers"]), []).append(outlier["figure"])
    groups: dict[tuple[bool, str], list[Link]] = {}
    for one in bench["links"]:
        slow = slow_in.get((frozenset(one["ranks"]), one["buffers"]), [])
        latency = one["latency_seconds"], one["latency_quartiles"]
        bandwidth = one["bytes_per_second"], one["bandwidth_quartiles"]
        link = Link(one["ranks"], one["hosts"], *latency, *bandwidth, slow)
        groups.setdefault((one["between_nodes"], one["buffers"]), []).append(link)
    return [Group(*kind, groups[kind]) for kind in sorted(groups, reverse=True)]
