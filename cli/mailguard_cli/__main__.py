"""`python -m mailguard_cli`."""

from mailguard_cli.main import run

if __name__ == "__main__":
    run()
