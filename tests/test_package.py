import subprocess
import sys
import zipfile

from tests.support.programs import REPOSITORY


def test_the_wheel_that_is_built_from_the_sdist_holds_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, REPOSITORY], check=True)
    source = REPOSITORY / "src"
    files = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
