import json
import os
import socket
import sys
import threading
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from regsel.analysis.cluster import connect
from regsel.analysis.design.build import build_design
from regsel.analysis.job import Job
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.analysis.simulation.studies import STUDIES
from regsel.cli.main import main
from regsel.data.errors import RegselError, Stopped
from regsel.data.load import from_frame, load
from regsel.data.source import ReadOptions, Source

pytest.importorskip("distributed")


def search(dataset, job, **changes):
    plan = updated(Plan(), {"response": "y", **changes})
    return run_search(build_design(dataset, plan), plan, job)


def assert_same_run(remote, local):
    assert [m.labels for m in remote.models] == [m.labels for m in local.models]
    assert remote.chosen_index == local.chosen_index
    for name, values in local.scores.items():
        np.testing.assert_allclose(remote.scores[name], values, rtol=1e-12)


@pytest.fixture
def bytes_sent(cluster, monkeypatch):
    sizes, submit = [], cluster.client.submit

    def counting(function, *arguments, **options):
        sizes.append(sum(len(argument) for argument in arguments if isinstance(argument, bytes)))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(cluster.client, "submit", counting)
    return sizes


def test_results_come_in_order_from_other_processes(cluster):
    def task(shared, item, job):
        time.sleep(0.02 * (item < 20))
        return shared + item, os.getpid()

    values, processes = zip(*Job(executor=cluster).map(task, 100, range(500)), strict=True)
    assert values == tuple(range(100, 600))
    assert len(set(processes) - {os.getpid()}) == 2


def test_items_are_drawn_only_as_needed(cluster):
    items = iter(range(10**6))
    results = Job(executor=cluster).map(lambda shared, item, job: item, None, items)
    assert next(results) == 0
    results.close()
    assert next(items) <= 32


@pytest.mark.parametrize("method", ["best", "lasso", "pls"])
def test_folds_equal_local_ones_and_leave_the_rows_behind(cluster, bytes_sent, table, method):
    dataset = from_frame(pd.concat([table] * 10))
    remote = search(dataset, Job(executor=cluster), method=method, cv="5")
    assert_same_run(remote, search(dataset, Job(), method=method, cv="5"))
    assert len(bytes_sent) > 2
    assert sum(bytes_sent) < 2 * dataset.row_count  # the table has over 50 bytes a row


def test_rows_travel_once_when_a_task_needs_them(cluster, bytes_sent, table):
    dataset, changes = from_frame(table), {"method": "cv-forward", "cv": "4", "drop": tuple("bdefh")}
    assert_same_run(search(dataset, Job(executor=cluster), **changes), search(dataset, Job(), **changes))
    assert sum(size > 40 * len(table) for size in bytes_sent) == 1


def test_a_returned_model_points_to_the_callers_own_rows(cluster, table):
    def task(design, item, job):
        from regsel.analysis.model import fit_terms

        return fit_terms(design, [item])

    design = build_design(from_frame(table), updated(Plan(), {"response": "y"}))
    design.summarise()
    for term, model in enumerate(Job(executor=cluster).map(task, design, range(3))):
        assert model.terms == (term,)
        assert model.design.rows.source is design.rows.source


def test_subtrees_of_an_exact_search_equal_local_ones(cluster, bytes_sent):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 58))).add_prefix("x")
    dataset = from_frame(frame.rename(columns={"x0": "y"}))
    remote = search(dataset, Job(executor=cluster))
    assert remote.path.proved and len(bytes_sent) > 2
    assert_same_run(remote, search(dataset, Job()))


def test_parts_of_a_large_file_are_read_by_the_workers(cluster, bytes_sent, csv_file):
    dataset = load(Source(str(csv_file), read=ReadOptions(hold="stream")))
    plan = updated(Plan(), {"response": "y", "test_fraction": 0.2})
    remote = build_design(dataset, plan).summarise(Job(executor=cluster))
    assert len(bytes_sent) > 2
    assert sum(bytes_sent) < csv_file.stat().st_size / 4
    np.testing.assert_array_equal(remote.factor, build_design(dataset, plan).summarise(Job()).factor)


def test_rows_that_cannot_travel_are_worked_on_here(cluster, table, tmp_path):
    table.to_csv(tmp_path / "table.csv.gz", index=False)
    dataset = load(Source(str(tmp_path / "table.csv.gz"), read=ReadOptions(hold="stream")))
    changes = {"method": "forward", "cv": "3", "criterion": "cv"}
    assert_same_run(search(dataset, Job(executor=cluster), **changes), search(dataset, Job(), **changes))
    design = build_design(dataset, updated(Plan(), {"response": "y"}))
    read = Job(executor=cluster).map(lambda rows, _, job: len(rows.gathered().lines), design.rows, range(3))
    assert list(read) == [design.n] * 3


@pytest.mark.parametrize(
    ("name", "changes"),
    [("power", {"runs": 200}), ("selection", {"runs": 6, "rows": 40, "compare": ("forward", "lasso:cv=3")})],
)
def test_simulations_equal_local_ones(cluster, name, changes):
    study, settings = STUDIES[name], updated(STUDIES[name].settings, changes)
    assert study.run(settings, Job(executor=cluster)).rows == study.run(settings).rows


@pytest.mark.parametrize("options", [("--resamples", "40"), ("--resamples", "10", "--stability")])
def test_resamples_from_the_command_line_equal_local_ones(local_cluster, capsys, options):
    words = ["bootstrap", "--example", "houses", "-y", "price", "--format", "csv", "--quiet", *options]
    assert main([*words, "--scheduler", local_cluster.scheduler_address]) == 0
    remote = capsys.readouterr().out
    assert main(words) == 0
    assert remote == capsys.readouterr().out and remote.count("\n") > 3


def test_a_mistake_found_by_a_worker_keeps_its_message(cluster):
    def task(shared, item, job):
        if item == 3:
            raise RegselError("Three is wrong.", "Use four.")
        return item

    seen = []
    with pytest.raises(RegselError, match="Three is wrong"):
        seen.extend(Job(executor=cluster).map(task, None, range(9)))
    assert seen == [0, 1, 2]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("keeps_best", [True, False])
def test_a_stop_reaches_running_tasks(cluster, tmp_path, keeps_best):
    def task(folder, item, job):
        (folder / str(item)).touch()
        for _ in range(6000):
            if job.cancelled:
                return "best so far" if keeps_best else job.check()
            time.sleep(0.01)
        return "never stopped"

    job = Job(executor=cluster)
    threading.Thread(target=lambda: (wait_for(lambda: any(tmp_path.iterdir())), job.cancel())).start()
    if keeps_best:
        assert list(job.map(task, tmp_path, range(6))) == ["best so far"] * 6
    else:
        with pytest.raises(Stopped):
            list(job.map(task, tmp_path, range(6)))
    assert list(Job(executor=cluster).map(lambda *given: given[2].cancelled, None, [0])) == [False]


def test_connecting_opens_no_port(local_cluster):
    def listening():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN}

    before = listening()
    with connect(local_cluster.scheduler_address):
        assert listening() == before
    assert {address.ip for address in before} == {"127.0.0.1"}


def test_a_scheduler_file_names_the_scheduler(cluster, local_cluster, tmp_path):
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": local_cluster.scheduler_address}))
    with connect(str(tmp_path / "scheduler.json")) as executor:
        assert executor.workers == 2


def test_a_killed_worker_loses_nothing(cluster):
    workers = list(cluster.client.run(os.getpid).values())
    study, settings = STUDIES["power"], updated(STUDIES["power"].settings, {"runs": 6000})
    killed = []

    def kill_one(update):
        if not killed:
            killed.append(update.fraction)
            psutil.Process(workers[0]).kill()

    assert study.run(settings, Job(kill_one, cluster)).rows == study.run(settings).rows
    assert killed[0] < 0.5


def test_an_unreachable_scheduler_gets_a_clear_message():
    with socket.socket() as own:  # bound and not listening, so nothing else can answer there
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with (
            pytest.raises(RegselError, match=f"No Dask scheduler answers at {address}"),
            connect(address, 0.3),
        ):
            pass


def test_a_scheduler_without_workers_or_one_that_ends():
    import distributed

    with distributed.LocalCluster(
        n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", scheduler_port=0, silence_logs=60,
        dashboard_address=None, scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as own:  # fmt: skip
        with pytest.raises(RegselError, match="has no workers"), connect(own.scheduler_address, 0.5):
            pass
        own.scale(1)
        with connect(own.scheduler_address) as executor:
            results = Job(executor=executor).map(lambda _, item, job: item, None, range(10**6))
            assert next(results) == 0
            own.close()
            with pytest.raises(RegselError, match="connection to the scheduler is lost"):
                list(results)


@pytest.mark.parametrize(("address", "message"), [(" ", "is empty"), ("absent.json", "cannot be read")])
def test_addresses_that_name_nothing(address, message):
    with pytest.raises(RegselError, match=message), connect(address):
        pass


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RegselError, match=r"\.\[dask\]"), connect(str(tmp_path / "scheduler.json")):
        pass
