"""The peers, each in an environment of its own, which is built on first use."""

import os
import subprocess
import sys
from pathlib import Path

REQUIREMENTS = {
    "grape": ["grape-bds==0.1.3", "deap", "numpy", "scipy"],
    "operon04": ["pyoperon==0.4.0", "scikit-learn"],
    "operon": ["pyoperon", "scikit-learn"],
}


def peer_python(name: str) -> Path:
    """Return the Python of a peer's environment. SGEC_PEERS names a folder that already has them."""
    if folder := os.environ.get("SGEC_PEERS"):
        return Path(folder, name, "bin", "python")
    environment = Path(__file__).parent / ".peers" / name
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        print(f"Installing {name}...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *REQUIREMENTS[name]], check=True)
        ready.touch()
    return python
