"""Files and datasets on a real, private Ray instance."""

import json
import os
import signal
import sys

import pytest

import namkosh
from namkosh.model import Model

ray = pytest.importorskip("ray")

from namkosh.bulk import ray_startup  # noqa: E402
from namkosh.integrations.ray import connected, tag_dataset  # noqa: E402

COMPARED_FIELDS = ("start", "end", "label", "name", "link")


class CrashingModel:
    """Kills the first worker that is given `trigger_text`."""

    def __init__(self, model, trigger_text, flag_path):
        self.model = model
        self.trigger_text = trigger_text
        self.flag_path = flag_path

    def predict_examples(self, examples, dates=None):
        examples = list(examples)
        if self.trigger_text in {example.text for example in examples} and not self.flag_path.exists():
            self.flag_path.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return self.model.predict_examples(examples, dates)


Model.register(CrashingModel)


@pytest.fixture(scope="module")
def private_ray():
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with connected(n_cpus=2):
        yield
    assert not ray.is_initialized()


def test_ray_without_an_overridden_name_is_not_started(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda *arguments, **options: pytest.fail("Ray was started"))
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    environment = dict(os.environ)
    with pytest.raises(namkosh.NamkoshError, match=r"has no .*start_api_server"), ray_startup.connected():
        pass
    assert (sys.platform == "linux") == ray._private.ray_constants.ENABLE_RAY_CLUSTER
    assert os.environ == environment


def test_startup_timeout_is_one_message(monkeypatch):
    def time_out(*arguments, **options):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", time_out)
    with pytest.raises(namkosh.NamkoshError, match=r"timed out during startup.*less busy"), ray_startup.connected():
        pass


def test_private_instance_is_on_loopback_without_api_server_or_statistics(private_ray):
    from ray._common.usage.usage_lib import usage_stats_enabled

    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    assert "dashboard" not in ray._private.worker.global_worker.node.all_processes
    assert not usage_stats_enabled()


def test_dataset_loses_and_repeats_no_row_when_a_worker_dies(private_ray, model, many_texts, tmp_path):
    texts = [*many_texts[:2000], "দাম ৩ থেকে ৪ হাজার টাকা।"]
    items = [{"id": index, "Body": text} for index, text in enumerate(texts)]
    dataset = ray.data.from_items(items, override_num_blocks=8)
    crashing_model = CrashingModel(model, texts[1200], tmp_path / "died")
    rows = tag_dataset(dataset, crashing_model, column="body", batch_size=250).take_all()
    rows.sort(key=lambda row: row["id"])
    assert (tmp_path / "died").exists()
    assert [row["Body"] for row in rows] == texts
    assert [[[entity[field] for field in COMPARED_FIELDS] for entity in row["entities"]] for row in rows] == [
        [[getattr(entity, field) for field in COMPARED_FIELDS] for entity in entities]
        for entities in model.tag_many(texts)
    ]
    assert [(entity["low_number"], entity["high_number"]) for entity in rows[-1]["entities"]] == [(3000, 4000)]
    assert tag_dataset(dataset, column="body", per="entity").count() == sum(len(row["entities"]) for row in rows)


def test_files_keep_their_order_when_a_worker_dies(private_ray, model, many_texts, tmp_path, tag_to_records):
    (tmp_path / "a.txt").write_text("\n".join(many_texts))
    crashing_model = CrashingModel(model, many_texts[7000], tmp_path / "died")
    assert tag_to_records(tmp_path / "a.txt", model=crashing_model, ray=True) == tag_to_records(tmp_path / "a.txt")
    assert (tmp_path / "died").exists()
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "x"}) + "\n{")
    with pytest.raises(namkosh.NamkoshError, match=r"a\.jsonl:2: .*not valid JSON"):
        tag_to_records(tmp_path / "a.jsonl", ray=True)


def test_dataset_takes_date_column_and_labels(private_ray):
    dataset = ray.data.from_items([{"text": "গতকাল দাম ছিল ৫০ টাকা।", "day": "01/03/2024"}])
    rows = tag_dataset(dataset, "bn", date_column="day", date_order="dmy", labels=["DATE"], per="entity").take_all()
    assert [row["value"] for row in rows] == ["2024-02-29"]
