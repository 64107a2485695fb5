"""Records commands that fail, each with the words that its one-line cause must hold: commands.py SET [PATTERN].

SET names a file of shell scripts beside this one, and the JSON file that is written. In it, a line
"## name: words | other words" begins a case, and the cause must hold each of those parts.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def record(script: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "app")
        project.mkdir()
        ran = subprocess.run(["bash", "-c", script], cwd=project, env=os.environ | {"HOME": home}, timeout=200, check=False,
                             stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if ran.returncode == 0:
        sys.exit(f"this did not fail:\n{script}")
    log = ran.stdout.decode(errors="replace").replace(home, "/home/dev")
    return re.sub(r"/[\w./-]*/(lib|bin)/python3", r"/usr/\1/python3", log)


def main(name: str, pattern: str = "") -> None:
    target = HERE.parent / f"{name}.json"
    cases = json.loads(target.read_text()) if pattern else {}
    for case, words, script in re.findall(r"(?ms)^## (\S+): (.*?)\n(.*?)(?=^## |\Z)", (HERE / f"{name}.sh").read_text()):
        if re.search(pattern, case):
            cases[case] = {"words": words.split(" | "), "log": record(script)}
            if absent := [part for part in cases[case]["words"] if part not in " ".join(cases[case]["log"].split())]:
                print(f"{case}: the log lacks {absent}")
            target.write_text(json.dumps(cases, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
