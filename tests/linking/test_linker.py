"""Links from models, and the shipped knowledge base."""

import gzip
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import namkosh
from namkosh.io.model_directory import BUNDLED_MODELS_DIRECTORY
from namkosh.linking.knowledge_base import BUNDLED_KB_PATH

TEXT = "সুমন কাল ঢাকায় যাবে।"


@pytest.fixture(scope="module")
def auto_model():
    return namkosh.load("auto")


def get_links_by_text(model, text):
    return {entity.text: entity.link for entity in model.tag(text)}


@pytest.mark.parametrize(
    ("text", "name", "expected_id"),
    [
        (TEXT, "ঢাকায়", "Q1354"),
        ("আমি ঢাকার রাস্তা চিনি না।", "ঢাকার", "Q1354"),
        ("তেওঁ কালি ঢাকাৰ পৰা আহিছে।", "ঢাকাৰ", "Q1354"),
        ("আমরা কাল Dhaka থেকে ফিরব।", "Dhaka", "Q1354"),
        ("वह कल ढाका से लौटी है।", "ढाका", "Q1354"),
        ("তেওঁ কালি গুৱাহাটীলৈ গৈছিল।", "গুৱাহাটীলৈ", "geonames:1271476"),
        ("අපි හෙට කොළඹට යනවා.", "කොළඹට", "Q35381"),
        ("ඔහු ඉන්දියාවට ගියා.", "ඉන්දියාවට", "iso:IN"),
        ("वह अगले साल जापान जाएगी।", "जापान", "iso:JP"),
    ],
)
def test_bundled_models_link_by_default(auto_model, text, name, expected_id):
    assert get_links_by_text(auto_model, text)[name] == expected_id


def test_bundled_kb_has_consistent_hierarchy(auto_model, link_markup):
    kb = auto_model.kb
    assert (kb["Q1354"].name, kb["Q1354"].latitude) == ("Dhaka", pytest.approx(23.7, abs=0.1))
    chain = ["Q1354"]
    while parent := kb[chain[-1]].parent:
        chain.append(parent)
    assert [kb[entry_id].type for entry_id in chain] == ["town", "district", "division", "country"]
    assert kb["iso:BD"].id == chain[-1] == "Q902"
    assert link_markup(kb, "[ঢাকা জেলার], [ঢাকা বিভাগে] [ভোলা/PER] [ঝিলমিলপুর]") == [*chain[1:3], None, None]
    assert [kb[link_markup(kb, text)[-1]].type for text in ("[মিরপুরে]", "[কুষ্টিয়ার] [মিরপুরে]")] == [
        "neighbourhood",
        "upazila",
    ]
    assert not kb.run_query("SELECT id FROM entries WHERE parent NOT IN (SELECT id FROM entries)")
    assert all(kb.find(name) for (name,) in kb.run_query("SELECT name FROM names")[::200])
    assert not kb.run_query("SELECT id FROM entries WHERE latitude IS NULL OR longitude IS NULL")
    assert len(gzip.compress(BUNDLED_KB_PATH.read_bytes(), 6)) < 2_500_000


@pytest.mark.parametrize(
    ("lang", "name", "english_name", "point"),
    [
        ("bn", "লন্ডনে", "London", (51.5, -0.1)),
        ("si", "ඩුබායිහි", "Dubai", (25.1, 55.3)),
        ("as", "ব্ৰহ্মপুত্ৰৰ", "Brahmaputra", None),
        ("hi", "स्कॉटलैंड", "Scotland", (56, -4)),
        ("hi", "चण्डीगढ़", "Chandigarh", (30.7, 76.8)),
        ("bn", "নেপালের", "Nepal", (28.2, 84)),
        ("bn", "শ্যামনগর", "Shyamnagar", (22.1, 89.2)),
        ("bn", "বগুড়ায়", "Bogura", (24.8, 89.4)),
        ("bn", "Jessore", "Jashore", (23.2, 89.2)),
        ("bn", "Chittagong", "Chattogram", (22.3, 91.8)),
    ],
)
def test_bundled_record_has_current_english_name_and_coordinates(link_markup, lang, name, english_name, point):
    kb = namkosh.open_kb()
    record = kb[link_markup(kb, f"[{name}]", lang)[0]]
    assert record.latin_name == english_name
    if point:
        assert (record.latitude, record.longitude) == pytest.approx(point, abs=1 if record.type == "country" else 0.5)


def test_latin_name_is_first_name_in_latin_letters():
    assert namkosh.Record("a", ("খুলনা", "Москва", "Côte d’Or", "Khulna")).latin_name == "Côte d’Or"
    assert namkosh.Record("a", ("খুলনা",)).latin_name is None


def test_kb_option_selects_knowledge_base(build_from_files, tmp_path):
    user_kb = build_from_files(a_csv="id,name\np1,সুমন\n")
    models = [namkosh.load("bn", kb=kb) for kb in (None, False, user_kb, tmp_path / "built.kb")]
    models += [namkosh.load(BUNDLED_MODELS_DIRECTORY / "bn"), namkosh.load(BUNDLED_MODELS_DIRECTORY / "bn", kb=True)]
    links = [list(get_links_by_text(model, TEXT).values()) for model in models]
    assert links == [[None, "Q1354"], [None, None], ["p1", None], ["p1", None], [None, None], [None, "Q1354"]]
    assert models[1].kb is None and models[2].kb is user_kb


def test_nested_and_user_listed_names_are_linked(build_from_files):
    links = get_links_by_text(namkosh.load("bn", nested=True), "সে রংপুর মেডিকেল কলেজে পড়ে।")
    assert links == {"রংপুর মেডিকেল কলেজে": None, "রংপুর": namkosh.open_kb().find("Rangpur")[0].id}
    model = namkosh.load("bn", names={"জলতরঙ্গ": "ORG"}, kb=build_from_files(a_csv="id,name\n7,জলতরঙ্গ\n"))
    assert get_links_by_text(model, "সে জলতরঙ্গের খবর রাখে।") == {"জলতরঙ্গের": "7"}


def test_batching_and_threads_give_same_links(auto_model):
    rng = random.Random(0)
    sentences = ["সে কুষ্টিয়ার লোক।", "আমরা মিরপুরে থাকি।", "তারা ৫০ টাকা নিয়ে গাজীপুরে গেল।", "", "අපි හෙට කොළඹට යනවා."]
    texts = [" ".join(rng.choices(sentences, k=rng.randint(1, 3))) for _ in range(200)]
    single_results = [auto_model.tag(text) for text in texts]
    assert len({entity.link for entities in single_results for entity in entities if entity.name == "মিরপুর"}) == 2
    assert list(auto_model.tag_many(texts)) == single_results

    def tag_and_read_records(text):
        return [
            entity
            for entity in auto_model.tag(text)
            if entity.link is None or auto_model.kb[entity.link].id == entity.link
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tag_and_read_records, texts)) == single_results


def test_pickled_model_needs_no_kb_file(build_from_files, tmp_path):
    data = pickle.dumps(namkosh.load("bn", kb=build_from_files(a_csv="id,name\nx,ঢাকা\n")))
    (tmp_path / "built.kb").unlink()
    model = pickle.loads(data)
    assert model.kb[get_links_by_text(model, TEXT)["ঢাকায়"]].name == "ঢাকা"
    assert pickle.loads(pickle.dumps(namkosh.open_kb())) is namkosh.open_kb()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_forked_process_reads_records(build_from_files):
    kb, context = build_from_files(a_csv="id,name\nx,ঢাকা\n"), multiprocessing.get_context("fork")
    result_queue = context.SimpleQueue()

    def read_record():
        try:
            result_queue.put(kb["x"].name)
        except Exception as error:
            result_queue.put(str(error))

    for expected in ("ঢাকা", "rebuilt after it was opened"):
        (child := context.Process(target=read_record)).start()
        assert expected in result_queue.get()
        child.join()
        build_from_files(a_csv="id,name\nx,খুলনা\n")


def test_signature_depends_on_every_option(build_from_files, tmp_path):
    (names := tmp_path / "names.tsv").write_text("জলতরঙ্গ\tORG\n", encoding="utf-8")
    options = [{}, {"kb": False}, {"nested": True}, {"amounts": False}, {"names": {"ক": "PER"}}, {"names": names}]
    options += [{"kb": build_from_files(a_csv=f"id,name\n{row}\n")} for row in ("x,ঢাকা", "y,ঢাকা", "x,খুলনা")]
    models = [namkosh.load("bn", **keywords) for keywords in options]
    names.write_text("জলতরঙ্গ\tLOC\n", encoding="utf-8")
    models.append(namkosh.load("bn", names=names))
    assert len({model.signature for model in models}) == len(models)
    assert namkosh.load("bn").signature == models[0].signature
