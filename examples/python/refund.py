"""Asks for a refund, waits for a person, and prints how the call ended. Needs Python 3.11 and nothing else."""

import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import NotRequired, TypedDict


class Text(TypedDict):
    text: str


class Result(TypedDict):
    content: list[Text]


class Call(TypedDict):
    id: str
    status: str
    message: NotRequired[str]
    approval_url: NotRequired[str]
    note: NotRequired[str]
    result: NotRequired[Result]


def api(path: str, body: Mapping[str, object] | None = None) -> Call:
    request = urllib.request.Request(
        os.environ.get("HOLDPOINT_URL", "http://127.0.0.1:8080") + path,
        data=None if body is None else json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ["HOLDPOINT_KEY"], "Content-Type": "application/json"},
    )
    try:
        response = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as error:
        # A denial is a call with status 403. Any other answer was not taken as a call.
        if error.headers.get_content_type() != "application/json":
            sys.exit(f"{error.code}: {error.read().decode()}")
        response = error
    with response:
        call: Call = json.load(response)
    return call


def main() -> None:
    call = api("/v1/calls", {"server": "store", "tool": "store__refund", "arguments": {"order": "A-17", "amount": 250}})
    if "approval_url" in call:
        print("Approve at", call["approval_url"], flush=True)
    while call["status"] in ("pending", "running"):
        call = api(f"/v1/calls/{call['id']}?wait=30s")

    said = call["result"]["content"][0]["text"] if "result" in call else call.get("note", call.get("message"))
    print(f"{call['status']}: {said}")
    sys.exit(call["status"] != "succeeded")


if __name__ == "__main__":
    main()
