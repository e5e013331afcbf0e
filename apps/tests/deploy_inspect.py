"""Reads docs/operations/deploy for apps/tests/deploy.

usage: deploy_inspect.py DIRECTORY json FILE              prints each YAML document as JSON
       deploy_inspect.py DIRECTORY scrape-config HOST...  prints prometheus.yaml, for members that are no pods
       deploy_inspect.py DIRECTORY queries URL GROUP      tries every query on a Prometheus that scrapes GROUP
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import yaml

NAMESPACE = "default"

_LABEL_LIST = re.compile(r"\b(?:by|without|on|ignoring)\s*\(([^)]*)\)")
_SELECTOR = re.compile(r"(?<![\w.])([a-zA-Z_][\w:]*+)(?!\s*\()(\{[^}]*\})?")
_KEYWORDS = {"and", "or", "unless", "bool", "offset"}


@dataclass(frozen=True)
class Query:
    origin: str
    text: str
    legend: str = ""
    may_be_empty: bool = False  # As an alert's is, while all is well.


def documents(file: Path) -> list[Any]:
    return list(yaml.safe_load_all(file.read_text()))


def scrape_config(directory: Path, addresses: list[str]) -> str:
    """Replaces discovery with what it would find for the Deployment, so that the real relabelling runs."""
    (config,) = documents(directory / "prometheus.yaml")
    (container,) = documents(directory / "deployment.yaml")[0]["spec"]["template"]["spec"]["containers"]
    found = {
        "namespace": NAMESPACE,
        "pod_phase": "Running",
        "pod_container_port_name": container["ports"][0]["name"],
    }
    (job,) = config["scrape_configs"]
    del job["kubernetes_sd_configs"]
    labels = {f"__meta_kubernetes_{k}": v for k, v in found.items()}
    job["static_configs"] = [
        {"targets": [address], "labels": {**labels, "__meta_kubernetes_pod_name": f"billing-{number}"}}
        for number, address in enumerate(addresses)
    ]
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(directory / name) for name in config["rule_files"]]
    return yaml.safe_dump(config)


def dashboard_queries(directory: Path, group: str) -> Iterator[Query]:
    def filled(text: str) -> str:
        return text.replace("$namespace", NAMESPACE).replace("$group", group).replace("$__rate_interval", "1m")

    dashboard = json.loads((directory / "dashboard.json").read_text())
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            text = re.sub(r"label_values\((.*), (\w+)\)", r"group by (\2) (\1)", variable["query"])
            yield Query(f"the variable {variable['name']}", filled(text))
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            yield Query(f"the panel {panel['title']}", filled(target["expr"]), target.get("legendFormat", ""))


def rule_queries(directory: Path) -> Iterator[Query]:
    for rules in documents(directory / "rules.yaml")[0]["groups"]:
        for rule in rules["rules"]:
            yield Query(rule.get("alert") or rule["record"], rule["expr"], may_be_empty="alert" in rule)


def autoscaler_queries(directory: Path, group: str) -> Iterator[Query]:
    """The HPA's is built as prometheus-adapter builds it, from the rule that offers its metric."""

    def filled(text: str) -> str:
        return text.replace('group="billing"', f'group="{group}"')

    for trigger in documents(directory / "keda.yaml")[0]["spec"]["triggers"]:
        yield Query("keda.yaml", filled(trigger["metadata"]["query"]))

    offered = {
        rule["name"]["as"]: rule for rule in documents(directory / "prometheus-adapter.yaml")[0]["externalRules"]
    }
    for each in documents(directory / "hpa.yaml")[0]["spec"]["metrics"]:
        metric = each["external"]["metric"]
        rule = offered[metric["name"]]
        labels = {**metric["selector"]["matchLabels"], "namespace": NAMESPACE}
        text = rule["metricsQuery"].replace("<<.Series>>", rule["seriesQuery"].partition("{")[0])
        text = text.replace("<<.LabelMatchers>>", ",".join(f'{name}="{value}"' for name, value in labels.items()))
        yield Query("prometheus-adapter.yaml", rule["seriesQuery"])
        yield Query("hpa.yaml", filled(text))


def series_of(prometheus: str, text: str) -> list[dict[str, str]]:
    with urlopen(f"{prometheus}/api/v1/query?{urlencode({'query': text})}") as answer:
        return [each["metric"] for each in json.load(answer)["data"]["result"]]


def problems_of(prometheus: str, query: Query) -> Iterator[str]:
    """Prometheus takes an unknown metric or label for an empty one, so each is looked up."""
    try:
        result = series_of(prometheus, query.text)
    except HTTPError as refusal:
        yield json.load(refusal)["error"]
        return
    if not result and not query.may_be_empty:
        yield "it has no result"
    for label in re.findall(r"\{\{(\w+)\}\}", query.legend):
        if any(label not in series for series in result):
            yield f"its result lacks the legend's label {label}"

    known: set[str] = set()
    for name, matchers in _SELECTOR.findall(_LABEL_LIST.sub("", query.text)):
        if name not in _KEYWORDS:
            selected = series_of(prometheus, name + matchers)
            known.update(*selected)
            if not selected:
                yield f"there is no {name}{matchers}"
    for label in sorted(set(re.findall(r"\w+", " ".join(_LABEL_LIST.findall(query.text)))) - known):
        yield f"none of its metrics has the label {label}"


def try_queries(directory: Path, prometheus: str, group: str) -> None:
    queries = [*dashboard_queries(directory, group), *rule_queries(directory), *autoscaler_queries(directory, group)]
    problems = [f"{query.origin}: {problem}" for query in queries for problem in problems_of(prometheus, query)]
    if problems:
        sys.exit("\n".join(problems))
    print(f"{len(queries)} queries find their metrics")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [directory, "json", file]:
            for document in documents(Path(directory, file)):
                print(json.dumps(document))
        case [directory, "scrape-config", *addresses]:
            print(scrape_config(Path(directory), addresses))
        case [directory, "queries", url, group]:
            try_queries(Path(directory), url, group)
        case _:
            sys.exit(__doc__)
