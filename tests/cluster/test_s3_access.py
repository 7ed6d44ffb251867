"""How weft finds its way to a store, what it says when it cannot, and what it keeps to itself."""

import socket
import subprocess

import pytest
from harness import Cluster, define
from s3_fixtures import aim
from s3_proxy import Proxy, refuse


@pytest.fixture
def cat(s3, bucket):
    """The arguments of a command that prints "here" if it gets through."""
    bucket.put({"a": b"here"})
    return "-cat", bucket / "a"


def without_keys(client):
    del client.env["AWS_ACCESS_KEY_ID"], client.env["AWS_SECRET_ACCESS_KEY"]


def test_profiles_as_people_save_them(s3, store, proxy, cat, tmp_path):
    key_id, secret, token = store.temporary_key()
    without_keys(s3)
    for name in "AWS_ENDPOINT_URL", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
        del s3.env[name]
    s3.env["HOME"] = str(tmp_path)
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(
        f"\ufeff[default]\r\nAWS_ACCESS_KEY_ID={store.key_id}\r\n"
        f"aws_secret_access_key = {store.secret}  # mine\r\n\r\n; a comment\r\n[ short ]\r\n"
        f"aws_access_key_id={key_id}\r\naws_secret_access_key={secret}\r\n"
        f"aws_session_token={token}\r\n"
    )
    (tmp_path / ".aws/config").write_text(
        f"[default]\nendpoint_url = {proxy.url}/\n[profile short]\nservices = local\n"
        f"[profile sso]\nsso_session = x\nendpoint_url = {proxy.url}\n"
        f"[services local]\ns3 =\n  endpoint_url = {proxy.url}\n"
    )
    assert s3.run("fs", *cat).stdout == "here"
    s3.env["AWS_PROFILE"] = "short"
    assert s3.run("fs", *cat).stdout == "here"
    assert proxy.requests[-1].headers["x-amz-security-token"] == token
    for profile, said in ("sso", "export-credentials"), ("typo", "AWS_PROFILE names 'typo'"):
        s3.env["AWS_PROFILE"] = profile
        assert said in s3.fail("fs", *cat)


def test_a_buckets_settings_beat_the_general_ones_which_beat_variables(
    s3, store, proxy, bucket, cat
):
    s3.env["AWS_SESSION_TOKEN"] = s3.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    keys = {"access.key": store.key_id, "secret.key": store.secret}
    assert s3.run("fs", *define({f"fs.s3a.{k}": v for k, v in keys.items()}), *cat).stdout == "here"
    own = {
        **keys,
        "endpoint": f"localhost:{proxy.server_port}",
        "connection.ssl.enabled": "false",
        "path.style.access": "false",
    }
    settings = {f"fs.s3a.bucket.{bucket.name}.{name}": value for name, value in own.items()}
    assert s3.run("fs", "-Dfs.s3a.secret.key=wrong", *define(settings), *cat).stdout == "here"
    assert proxy.requests[-1].headers["Host"].startswith(f"{bucket.name}.localhost")


def test_what_is_wrong_is_named_without_a_retry(s3, proxy, bucket, cat):
    def said_with(**variables):
        return s3.fail("fs", *cat, env={**s3.env, **variables})

    assert "does not know this access key" in said_with(AWS_ACCESS_KEY_ID="nobody")
    assert "secret key is wrong" in said_with(AWS_SECRET_ACCESS_KEY="wrong")
    assert "session token" in said_with(AWS_SESSION_TOKEN="stale")
    assert "NoSuchBucket" in s3.fail("run", "sort", "s3://no-such-bucket/in", s3.home / "out")
    proxy.rule = lambda _: refuse(403, "RequestTimeTooSkewed")
    assert "clock" in said_with()
    proxy.rule = lambda _: lambda handler: handler.answer(404, [], b"<html>a web server")
    assert "AWS_ENDPOINT_URL" in said_with()
    assert len(proxy.requests) == 6

    assert "only one of" in said_with(AWS_SECRET_ACCESS_KEY="")
    assert "no credentials" in said_with(AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    assert "https://HOST:PORT" in said_with(AWS_ENDPOINT_URL=proxy.url.replace("http", "ftp"))
    for odd in "http://me:hush@127.0.0.1:port", "ftp://me:hush@127.0.0.1:1":
        said = said_with(no_proxy="", NO_PROXY="", http_proxy=odd)
        assert "http_proxy" in said and "hush" not in said
    own = f"-Dfs.s3a.bucket.{bucket.name}"
    assert "true or false" in s3.fail("fs", f"{own}.connection.ssl.enabled=yes", *cat)
    kinds = "-Dfs.s3a.encryption.algorithm=AES256", f"{own}.server-side-encryption-algorithm=SSE-C"
    assert "must be AES256" in s3.fail("fs", *kinds, *cat)
    assert "must be AES256" in s3.fail("fs", "-Dfs.s3a.encryption.algorithm=CSE-KMS", *cat)
    said = s3.fail("run", "sort", f"s3a://id:hush/hush@{bucket.name}/a", s3.home / "out")
    assert "cannot hold credentials" in said and "hush" not in said
    assert "is not a region" in said_with(AWS_REGION="eu west")
    assert "assumed.role" in s3.fail("fs", "-Dfs.s3a.assumed.role.arn=a:role", *cat)
    assert "needs both" in s3.fail("fs", f"{own}.access.key=alone", *cat)
    assert "names no bucket" in s3.fail("fs", "-ls", "s3://no!bucket/a")
    assert len(proxy.requests) == 6


def test_a_store_that_never_answers_or_stays_down(s3, proxy, cat):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        said = s3.fail("fs", *cat, env={**s3.env, "AWS_ENDPOINT_URL": url}, timeout=30)
    assert url in said and "check AWS_ENDPOINT_URL" in said
    proxy.rule = lambda _: refuse(503, "SlowDown")
    assert "503 SlowDown" in s3.fail("fs", "-Dweft.s3.patience.ms=200", *cat)
    assert 3 <= len(proxy.requests) < 10


def test_a_region_is_learnt_unless_it_is_given(s3, proxy, cat):
    moved = refuse(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-3"})
    proxy.rule = lambda request: (
        None if "/eu-west-3/" in request.headers["Authorization"] else moved
    )
    assert s3.run("fs", *cat).stdout == "here" and proxy.faults == 1
    s3.env["AWS_REGION"] = "us-west-2"
    assert "set AWS_REGION=eu-west-3" in s3.fail("fs", *cat)


def test_encryption_is_asked_for_and_never_dropped(s3, proxy, bucket, cat):
    """This MinIO has no keys, so it accepts the signature and refuses the rest."""
    settings = {"fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.encryption.key": "alias/k"}
    assert "KMS" in s3.fail("run", "sort", *define(settings), bucket / "a", bucket / "out")
    (put,) = proxy.of_kind("put")
    assert put.headers["x-amz-server-side-encryption-aws-kms-key-id"] == "alias/k"
    assert bucket.keys() == ["a"]


def test_a_certificate_must_be_trusted_and_the_bundle_travels(s3, store, bucket, cat, tmp_path):
    pem = tmp_path / "store.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=store -addext"
    options = ["subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([*request.split(), *options], check=True, capture_output=True)
    with Proxy(store, pem) as secure:
        s3.env["AWS_ENDPOINT_URL"] = secure.url
        assert "AWS_CA_BUNDLE" in s3.fail("fs", *cat) and not secure.requests
        s3.env["AWS_CA_BUNDLE"] = str(pem)
        s3.run("run", "wordcount", bucket / "a", bucket / "out")
    assert bucket.parts("out") == [b"here\t1\n"]


def test_a_jobs_credentials_are_shown_nowhere_and_go_with_it(tmp_path, store, proxy, bucket):
    bucket.put({"in": b"a\n"})
    key_id, secret, token = store.temporary_key()
    keys = {"access.key": key_id, "secret.key": secret, "session.token": token}
    settings = define({f"fs.s3a.bucket.{bucket.name}.{name}": v for name, v in keys.items()})
    paths = ["-input", bucket / "in", "-output", bucket / "out"]
    job = ["-verbose", "-mapper", "sh -c 'env >&2; exit 1'", *paths]
    with aim(Cluster(tmp_path, workers=0), store, proxy.url) as cluster:
        cluster.env["AWS_SECRET_KEY"] = store.secret
        cluster.start_worker()  # with credentials of its own
        done = cluster.attempt("streaming", "-Dmapred.map.max.attempts=1", *settings, *job)
        (job_id,) = [listed["id"] for listed in cluster.json("job", "list")]
        logs = cluster.run("job", "logs", job_id).stdout
        assert done.returncode == 1 and "mapreduce_job_id=" in logs
        assert all(store.key_id not in each.headers["Authorization"] for each in proxy.requests)

        without_keys(cluster)
        assert "no credentials" in cluster.fail("run", "sort", bucket / "in", bucket / "out")
    kept = [path.read_text(errors="replace") for path in tmp_path.rglob("*") if path.is_file()]
    for text in done.stdout, done.stderr, logs, *kept:
        assert not any(word in text for word in (key_id, secret, token, store.key_id, store.secret))


def test_a_job_without_s3_loads_no_libcurl_and_gets_no_credentials(s3, bucket, tmp_path):
    bucket.put({"a": b"here\n"})
    (tmp_path / "in").write_text("a\n")
    mapper = (
        f"sh -c 'grep -c libcurl /proc/$PPID/maps; /proc/$PPID/exe fs -cat {bucket / 'a'} 2>&1; :'"
    )
    job = ["-Dmapred.map.tasks=1", "-input", tmp_path / "in", "-mapper", mapper, "-reducer", "NONE"]
    s3.run("streaming", *job, "-output", tmp_path / "out")
    count, said = (tmp_path / "out/part-00000").read_text().splitlines()
    assert count == "0\t" and "weft.s3.for.tasks" in said
    s3.run("streaming", "-Dweft.s3.for.tasks=true", *job, "-output", tmp_path / "shared")
    assert (tmp_path / "shared/part-00000").read_text().split() == ["0", "here"]
