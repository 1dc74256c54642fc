import gzip
import hashlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pooch.core
import pytest

from reform.bench.data import mirrors, openml
from reform.bench.data.catalog import SOURCES, SUITES, Source
from reform.bench.data.declared import user_sources
from reform.bench.data.download import download_file
from reform.bench.data.fetch import fetch
from reform.bench.data.mirrors import find_unreachable
from reform.bench.data.tables import arff

HEADER = "@relation r\n@attribute a real\n@attribute b {x,y}\n@attribute class {p,q}\n@data\n"
ROWS = ["1.5,x,p\n", "2,?,q\n", "?,y,p\n", "4,x,q\n"]
ARFF = HEADER + "".join(ROWS)
NAMESPACE = 'xmlns:oml="http://openml.org/openml"'


@pytest.fixture
def waits(monkeypatch):
    """The delay before each of Pooch's retries, in seconds."""
    delays = []
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=delays.append))
    return delays


@pytest.fixture
def source(server, here, monkeypatch, waits):
    monkeypatch.delenv("REFORM_DATA_MIRROR")
    monkeypatch.setenv("REFORM_OPENML_SERVER", f"{server.url}/api/v1/xml")
    (served := server.folder / "toy.arff").write_text(ARFF)
    digest = hashlib.sha256(ARFF.encode()).hexdigest()
    file = {"name": "toy.arff", "sha256": digest, "url": f"{server.url}/toy.arff"}
    toy = Source("toy", "arff", [file], openml=7)
    return replace(toy, digest=arff(toy, [served]).digest())


def publish(server, text, **more):
    """Answer for dataset 7 as OpenML's API does."""
    (server.folder / "api/v1/xml/data/features").mkdir(parents=True)
    (server.folder / "7.arff").write_text(text)
    fields = {"id": 7, "name": "toy", "version": 1, "format": "ARFF", "status": "active"}
    fields |= {"description": "toy", "url": f"{server.url}/7.arff"}
    fields |= {"default_target_attribute": "class"}
    fields |= {"md5_checksum": hashlib.md5(text.encode()).hexdigest()} | more
    body = "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items())
    description = f"<oml:data_set_description {NAMESPACE}>{body}</oml:data_set_description>"
    (server.folder / "api/v1/xml/data/7").write_text(description)


def users(**keys):
    return user_sources("mine", {"openml": 7} | keys)["mine"]


def openml_error(code, message):
    body = f"<oml:code>{code}</oml:code><oml:message>{message}</oml:message>"
    return f"<oml:error {NAMESPACE}>{body}</oml:error>".encode()


@pytest.fixture
def refusing(server):
    """Makes the server give a scripted text as OpenML gives its errors."""
    handler = server.RequestHandlerClass.func

    def refuse(self, body):
        self.send_response(412)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    handler.misbehave = refuse
    return server.scripts.setdefault("/api/v1/xml/data/7", [])


def test_openmls_own_message_is_shown_and_not_retried(source, server, refusing):
    refusing.append(openml_error(111, "Unknown dataset"))
    with pytest.raises(ValueError, match="'mine': OpenML id 7: .*code 111: Unknown dataset"):
        fetch(users())
    assert server.asked == ["/api/v1/xml/data/7"]


def test_openmls_overloaded_database_is_retried(source, server, refusing):
    publish(server, ARFF)
    refusing.append(openml_error(107, "Database connection error"))
    assert fetch(users()).digest() == source.digest
    assert server.asked.count("/api/v1/xml/data/7") == 2


PRICES = (
    "@relation r\n@attribute zip real\n@attribute grade {1,2}\n@attribute size real\n"
    "@attribute price real\n@data\n"
) + "".join(f"{i % 3},{1 + i % 2},{i / 7},{i * 1.5}\n" for i in range(60))


def test_an_openml_dataset_follows_kind_and_roles(source, server):
    publish(server, PRICES, default_target_attribute="price")
    data = fetch(users(roles={"zip": "category"}))
    assert data.kind == "number"
    assert list(data.X.select_dtypes("number")) == ["size"]
    data = fetch(users(target="grade", kind="number", roles={"size": "ignore"}))
    assert (data.kind, list(data.X)) == ("number", ["zip", "price"])
    assert fetch(users(target="zip", kind="classes")).classes.tolist() == ["0", "1", "2"]
    assert len(set(fetch(users(group="zip")).groups)) == 3
    with pytest.raises(ValueError, match="names no column of its files: 'zap'"):
        fetch(users(roles={"zap": "category"}))


@pytest.mark.parametrize("default", ["", "size,price"])
def test_an_openml_dataset_without_one_default_target_needs_it_named(source, server, default):
    publish(server, PRICES, default_target_attribute=default)
    with pytest.raises(ValueError, match="Set `target` to one of 'zip'"):
        fetch(users())
    assert fetch(users(target="grade")).kind == "classes"


def test_openml_is_asked_first_and_its_row_order_does_not_matter(source, server):
    publish(server, HEADER + "".join(reversed(ROWS)))
    assert fetch(source).digest() == source.digest
    assert "/toy.arff" not in server.asked
    server.asked.clear()
    assert fetch(source).digest() == source.digest
    assert not server.asked


def test_a_user_can_name_any_openml_id(source, server):
    publish(server, ARFF)
    assert fetch(users()).digest() == source.digest


@pytest.mark.parametrize("content", [ARFF.replace("1.5", "1.6"), ARFF[:60], None])
def test_a_different_broken_or_absent_openml_copy_is_passed_over(source, server, content):
    if content:
        publish(server, content)
    assert fetch(source).digest() == source.digest
    assert [path.name for path in Path("data").iterdir()] == ["toy.arff"]


def test_an_openml_that_hangs_times_out_and_the_pinned_url_is_used(source, server, monkeypatch):
    publish(server, ARFF)
    monkeypatch.setitem(openml.REQUEST_LIMITS, True, (1, 1))
    server.scripts["/api/v1/xml/data/7"] = [60.0]
    assert fetch(source).digest() == source.digest
    assert [path.name for path in Path("data").iterdir()] == ["toy.arff"]


def test_an_openml_file_with_a_wrong_checksum_is_not_used(source, server):
    publish(server, ARFF, md5_checksum="0" * 32)
    assert fetch(source).digest() == source.digest
    assert server.asked[-2:] == ["/7.arff", "/toy.arff"]


def test_a_busy_or_truncated_download_is_retried(source, server, waits):
    server.scripts["/toy.arff"] = [(429, "7"), (200, "0"), (503, "0")]
    assert fetch(replace(source, openml=None)).digest() == source.digest
    assert len(waits) == 3


def test_the_checksum_of_a_gzip_file_is_that_of_its_content(source, server):
    (server.folder / "toy.gz").write_bytes(gzip.compress(ARFF.encode()))
    file = source.files[0] | {"name": "toy.gz", "url": f"{server.url}/toy.gz"}
    Path("data").mkdir()
    with pytest.raises(ValueError, match="SHA256"):
        download_file(file | {"sha256": "0" * 64})
    assert not list(Path("data").iterdir())
    download_file(file)
    assert gzip.decompress(Path("data/toy.gz").read_bytes()).decode() == ARFF


def test_sparse_rows_and_a_dropped_column_come_from_openml(source, server):
    header = HEADER.replace("@attribute a", "@attribute id real\n@attribute a")
    publish(server, header + "{0 1,1 2.5}\n{0 2,2 y,3 q}\n", row_id_attribute="id")
    X = fetch(users(ignore=["id"])).X
    assert X.to_dict("list") == {"a": [2.5, 0], "b": ["x", "y"]}


def test_no_api_key_is_sent_and_only_the_description_and_its_file_are_requested(
    source, server, here
):
    for directory in (".openml", ".config/openml"):
        (here / directory).mkdir(parents=True)
        (here / directory / "config").write_text(f"apikey={'a1' * 16}\nserver={server.url}/other\n")
    publish(server, ARFF, parquet_url=f"{server.url}/bucket/7.pq")
    # The package reads its configuration on import, so this needs a new process.
    code = "import openml, reform.bench.data.openml as ours; print(openml.config.apikey); "
    code += "ours.fetch_openml_table(7, False); print(openml.config.apikey)"
    environment = os.environ | {"HOME": str(here), "XDG_CONFIG_HOME": str(here / ".config")}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == ["a1" * 16] * 2
    assert server.asked == ["/api/v1/xml/data/7", "/7.arff"]
    assert "a1a1" not in server.sent


@pytest.mark.parametrize("fault", ["corrupt", "cut off", "missing"])
def test_a_bad_download_names_dataset_and_source_and_leaves_nothing(source, server, fault):
    served = server.folder / "toy.arff"
    if fault == "corrupt":
        served.write_text(ARFF.replace("1.5", "1.6"))
    else:
        served.rename(server.folder / ("toy.arff.cut" if fault == "cut off" else "gone"))
    with pytest.raises(ValueError, match=f"'toy'.*OpenML id 7.*{server.url}/toy.arff"):
        fetch(source)
    assert not list(Path("data").iterdir())


def test_mirrors_are_tried_in_turn_and_nothing_else_is(source, server, here, monkeypatch):
    (here / "toy.arff").write_text("corrupt")
    monkeypatch.setenv("REFORM_DATA_MIRROR", f"{here},{here}/absent")
    with pytest.raises(ValueError, match="SHA256 hash is not the pinned one"):
        fetch(source)
    assert not server.asked
    monkeypatch.setenv("REFORM_DATA_MIRROR", f"{here}, {server.url}/")
    assert fetch(source).digest() == source.digest
    assert server.asked == ["/toy.arff"]


def test_a_verified_file_is_reused_and_a_damaged_one_replaced(source, server):
    fetch(source)
    server.asked.clear()
    fetch(source)
    assert not server.asked
    Path("data/toy.arff").write_text(ARFF[:-4])
    assert fetch(source).digest() == source.digest


def test_a_dataset_is_in_reach_if_any_of_its_sources_answers(source, server):
    assert not find_unreachable([source])
    (server.folder / "toy.arff").unlink()
    assert find_unreachable([source]) == {"toy": f"{server.url}/toy.arff: HTTP status 404"}
    publish(server, ARFF)
    assert not find_unreachable([source])


@pytest.mark.parametrize("trouble", [1.0, (429, "5"), (503, "0"), (403, "60")])
def test_a_slow_or_busy_source_is_in_reach(source, server, trouble, monkeypatch):
    monkeypatch.setattr(mirrors, "PROBE_TIMEOUT", 0.2)
    server.scripts["/toy.arff"] = [trouble]
    assert not find_unreachable([source])


def test_a_server_that_takes_no_connection_is_out_of_reach(source, server):
    server.shutdown()
    server.server_close()
    assert "no connection" in find_unreachable([source])["toy"]


SHAPES = [(5084, 784), (7674, 1000), (4601, 57), (5000, 40), (368, 22), (1000, 20), (2000, 76)]


@pytest.mark.parametrize(
    ("name", "shape"), list(zip(SUITES["paper"], [*SHAPES, (5620, 64), (267, 44)], strict=True))
)
def test_the_papers_datasets_have_their_published_shapes(name, shape, mirrored, here, monkeypatch):
    monkeypatch.setenv("REFORM_DATA_MIRROR", str(mirrored(SOURCES[name].files[0]["name"]).parent))
    assert fetch(SOURCES[name]).X.shape == shape
