"""Reads a JSON list of YAML texts, and prints the document of each with what the schema says against it."""

import json
import re
import sys

import jsonschema
import yaml


class Yaml12(yaml.SafeLoader):
    """Types plain values as editors do. PyYAML's own rules are those of YAML 1.1, where `no` is false."""

    yaml_implicit_resolvers = {}


for tag, pattern in [("null", "~|null|Null|NULL|"), ("bool", "true|True|TRUE|false|False|FALSE"), ("merge", "<<"),
                     ("int", r"[-+]?\d+"), ("float", r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?")]:
    Yaml12.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"), None)
Yaml12.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))

with open(sys.argv[1], encoding="utf-8") as file:
    schema = json.load(file)
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)


def judge(text, loader):
    try:
        document = json.loads(json.dumps(yaml.load(text, loader), default=str))
    except yaml.YAMLError as error:
        return None, [str(error)]
    return document, [f"{error.json_path}: {error.message}" for error in validator.iter_errors(document)]


def verdict(text):
    document, errors = judge(text, Yaml12)
    return {"document": document, "errors": errors, "errorsInYaml11": judge(text, yaml.SafeLoader)[1]}


json.dump([verdict(text) for text in json.load(sys.stdin.buffer)], sys.stdout)
