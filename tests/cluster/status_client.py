"""A client of the status listener."""

import collections
import http.client
import json

Reply = collections.namedtuple("Reply", "status headers body")


def new_token(cluster, name, role="monitor"):
    return cluster.run("token", "create", name, "--role", role).stdout.strip()


class Api:
    def __init__(self, address, token=None, tls=None):
        self.address, self.token, self.tls = address, token, tls

    def ask(self, path, method="GET", **headers):
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self.tls:
            connection = http.client.HTTPSConnection(self.address, context=self.tls, timeout=30)
        else:
            connection = http.client.HTTPConnection(self.address, timeout=30)
        try:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def text(self, path):
        """Fails for a reply that is not UTF-8."""
        reply = self.ask(path)
        assert reply.status == 200, reply.body
        return reply.body.decode()

    def get(self, path):
        return json.loads(self.text(path))

    def job(self, job, path=""):
        return self.get(f"/api/v1/jobs/{job}{path}")

    def log(self, job, attempt, offset=0):
        return self.text(f"/api/v1/jobs/{job}/logs/{attempt}?offset={offset}")

    def attempts(self, job, filters=""):
        return self.job(job, f"/attempts?limit=1000&{filters}")["attempts"]

    def job_ids(self, parameters=""):
        return [job["id"] for job in self.get(f"/api/v1/jobs?{parameters}")["jobs"]]

    def metrics(self):
        lines = [line for line in self.text("/metrics").splitlines() if not line.startswith("#")]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


def monitor_of(cluster):
    return Api(cluster.status_address, new_token(cluster, "monitor"))
