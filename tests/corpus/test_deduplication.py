from namkosh.core.annotation import Example
from namkosh.corpus import compute_fingerprint, warn_of_leaks


def test_fingerprints_never_change():
    assert compute_fingerprint("বগু\u09dcা, যাব।") == compute_fingerprint("বগুড\u09bcা যা\u200cব !") == 4657759852331115
    assert compute_fingerprint("কুল") != compute_fingerprint("কল")


def test_leaks_are_counted_and_logged(caplog):
    train = [Example("ভোলা যাব।"), Example("।")]
    assert warn_of_leaks(train, [Example("ভোলা যাব !"), Example("নাটোর যাব"), Example("।")]) == 1
    assert "1 of 3" in caplog.text
