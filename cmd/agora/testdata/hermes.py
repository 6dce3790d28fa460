"""Sends what Hermes's two A2A clients send, and reads the reply by their rules.

Usage: hermes.py plugin|bridge URL TIMEOUT PROMPT, with the token in TOKEN.
CONTEXT, if set, names the conversation.
"""

import json
import os
import sys
import time
import urllib.request
import uuid

client, url, timeout, prompt = sys.argv[1:]


def post(address, method, context):
    message = {
        "role": "ROLE_USER",
        "messageId": uuid.uuid4().hex,
        "contextId": os.environ.get("CONTEXT", context),
        "parts": [{"text": prompt, "mediaType": "text/plain"}],
    }
    body = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": {"message": message}}
    headers = {"Content-Type": "application/json", "A2A-Version": "1.0", "Authorization": "Bearer " + os.environ["TOKEN"]}
    return urllib.request.urlopen(urllib.request.Request(address, json.dumps(body).encode(), headers), timeout=float(timeout))


def plugin():
    card = json.load(urllib.request.urlopen(url.rstrip("/") + "/.well-known/agent-card.json"))
    offered = [i["url"] for i in card.get("supportedInterfaces", []) if i["protocolBinding"] == "JSONRPC"]
    task = json.load(post(offered[0] if offered else card["url"], "SendMessage", "ctx-" + uuid.uuid4().hex[:16]))["result"]["task"]
    parts = task["artifacts"][0]["parts"]
    return task["status"]["state"], "\n".join(part["text"] if "text" in part else json.dumps(part) for part in parts)


def bridge():
    state = answer = None
    for line in post(url, "SendStreamingMessage", "discord/general/" + uuid.uuid4().hex):
        result = json.loads(line[5:]).get("result", {}) if line.startswith(b"data:") else {}
        state = result.get("statusUpdate", {}).get("status", {}).get("state", state)
        if result.get("artifactUpdate", {}).get("lastChunk"):
            for part in result["artifactUpdate"]["artifact"]["parts"]:
                answer = part.get("text", answer)
    return state, answer


began = time.monotonic()
state, answer = {"plugin": plugin, "bridge": bridge}[client]()
print(json.dumps({"state": state, "answer": answer, "outlasted": time.monotonic() - began > float(timeout)}))
