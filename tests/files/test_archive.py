"""The `ucr` source, against a server that the test starts. The live archive is never contacted."""

import hashlib
import http.server
import io
import json
import threading
import types
import zipfile

import pytest

import tsckit
from tsckit_files.archive import download, local, source

TRAIN, TEST = (f"@classLabel true a\n@data\n{values}:a\n".encode() for values in ("1,2", "3,4"))


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.asked.append(self.path)
            body = httpd.files.get(self.path)
            httpd.agents.add(self.headers["User-Agent"])
            self.send_response(httpd.busy.pop(0) if httpd.busy else 404 if body is None else 200)
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.asked, httpd.url = {}, [], f"http://127.0.0.1:{httpd.server_port}"
        httpd.busy, httpd.agents, httpd.waits = [], set(), []
        clock = types.SimpleNamespace(sleep=httpd.waits.append, monotonic=lambda: sum(httpd.waits))
        monkeypatch.setattr(download, "time", clock)
        download._recent.clear()
        monkeypatch.setattr(download, "ZENODO", f"{httpd.url}/records")
        monkeypatch.setattr(download, "ZIP_FILES", f"{httpd.url}/zips")
        for name in ("HOME", "XDG_CACHE_HOME"):
            monkeypatch.setenv(name, str(tmp_path / "home"))
        for name in ("TSCKIT_UCR_FOLDER", "TSCKIT_UCR_MIRROR"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield httpd
        httpd.shutdown()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, body in files.items():
            file.writestr(name, body)
    return content.getvalue()


def publish(server, name):
    listed = []
    for key, body in {f"{name}_TRAIN.ts": TRAIN, f"{name}_TEST.ts": TEST}.items():
        server.files[f"/{key}"] = body
        checksum = f"md5:{hashlib.md5(body).hexdigest()}"
        listed.append({"key": key, "checksum": checksum, "links": {"self": f"{server.url}/{key}"}})
    server.files[f"/records/{source.zenodo_records()[name]}"] = json.dumps(
        {"files": listed}
    ).encode()


def halves(spec, **options):
    source = tsckit.source(spec, **options)
    return [part.read().X.ravel().tolist() for part in (source, source.test_split())]


def cached():
    return sorted(path.name for path in local.cache_folder().rglob("*"))


def test_a_record_is_downloaded_once(server):
    publish(server, "GunPoint")
    assert halves("ucr:GunPoint") == halves("ucr:GunPoint") == [[1, 2], [3, 4]]
    assert len(server.asked) == 3
    assert cached() == ["GunPoint", "GunPoint_TEST.ts", "GunPoint_TRAIN.ts"]


def test_a_busy_server_is_asked_again_when_it_says(server):
    publish(server, "GunPoint")
    server.busy += [429, 504, 500]
    assert halves("ucr:GunPoint") == [[1, 2], [3, 4]]
    assert (server.waits, len(server.asked)) == ([7, 7, 7], 6)
    assert [agent.partition("/")[0] for agent in server.agents] == ["tsckit"]


def test_a_server_that_stays_busy_is_given_up(server):
    server.busy += [503] * 100
    with pytest.raises(tsckit.DataError, match="503"):
        halves("ucr:GunPoint")
    assert len(server.asked) == 2 * download.ATTEMPTS


def test_no_more_than_sixty_requests_a_minute(server):
    for name in list(source.zenodo_records())[:21]:
        publish(server, name)
        halves(f"ucr:{name}")
    assert (len(server.asked), sum(server.waits)) == (63, 60)


def test_the_zip_file_is_the_fallback_and_only_its_halves_are_unpacked(server, tmp_path):
    files = {"../../Beef_TRAIN.ts": TRAIN, "Beef/Beef_TEST.ts": TEST, "../../extra.txt": b"x"}
    server.files["/zips/Beef.zip"] = zipped(files)
    assert halves("ucr:Beef") == [[1, 2], [3, 4]]
    found = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert (found, len(cached())) == ({local.cache_folder() / "Beef"}, 3)


def test_a_mirror_replaces_the_archive(server):
    server.files["/ours/Own.zip"] = zipped({"Own_TRAIN": "1 1 2\n", "Own_TEST": "1 3 4\n"})
    assert halves("ucr:Own", mirror=f"{server.url}/ours/") == [[1, 2], [3, 4]]
    assert server.asked == ["/ours/Own.zip"]


@pytest.mark.parametrize(
    "body",
    [
        None,
        b"<html>Moved</html>",
        zipped({"Beef_TRAIN.ts": TRAIN}),
        zipped({"Beef_TRAIN.ts": TRAIN, "Beef_TEST.ts": b"<html>"}),
        zipped({"Beef_TRAIN.ts": TRAIN, "Beef_TEST.ts": TEST})[:-30],
    ],
    ids=["absent", "not a zip", "one half", "bad half", "cut short"],
)
def test_a_bad_download_leaves_nothing(server, body):
    publish(server, "Beef")
    server.files |= {"/Beef_TEST.ts": TRAIN, "/zips/Beef.zip": body}
    with pytest.raises(tsckit.DataError, match=r"could not download Beef.*MD5"):
        halves("ucr:Beef")
    assert cached() == []


def test_the_size_limit(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_ARCHIVE_BYTES", 100_000)
    server.files["/zips/Beef.zip"] = zipped({"Beef_TRAIN.ts": bytes(10**6), "Beef_TEST.ts": TEST})
    with pytest.raises(tsckit.DataError, match="over the limit"):
        halves("ucr:Beef")


@pytest.mark.parametrize("inside", ["", "Own/"])
def test_a_local_folder_needs_no_network(server, write, tmp_path, monkeypatch, inside):
    write(TRAIN, f"ucr/{inside}Own_TRAIN.ts")
    write(TEST, f"ucr/{inside}Own_TEST.ts")
    monkeypatch.setenv("TSCKIT_UCR_FOLDER", str(tmp_path / "ucr"))
    assert halves("ucr:Own") == [[1, 2], [3, 4]]
    assert len(tsckit.source("ucr:Own").inputs()) == 2
    for typo, meant in (("Onw", "Own"), ("gunpiont", "GunPoint")):
        with pytest.raises(tsckit.DataError, match=f"did you mean '{meant}'"):
            halves(f"ucr:{typo}")
    assert server.asked == []


def test_a_name_is_not_a_path():
    with pytest.raises(tsckit.ParameterError, match="a data set's name"):
        tsckit.source("ucr:../secrets")
