import asyncio

import pytest
from rouse_sdk import Rouse, RouseError
from rouse_sdk.testing import Scenario, score


def test_a_contract_is_scored_against_a_real_worker():
    rouse, doc = Rouse(), {"version": 0, "scroll": 0, "title": 0}
    job = rouse.job(name="sum", discard_on=["scroll"])(lambda input, running: 1)
    job.state(lambda input, owner: {"version": doc["version"], "scroll": doc["scroll"]})

    def scenario(key, expect):
        return Scenario(name=key, start=lambda: job.start(None, owner="ada"), change=lambda: doc.update({key: 1}), expect=expect)

    scenarios = [scenario("other", "applicable"), scenario("version", "advisory"), scenario("title", "advisory"), scenario("scroll", "applicable")]
    scored = asyncio.run(score(rouse, rouse.handler(), scenarios))
    assert (scored.false_applies, scored.false_discards) == (0.25, 0.25)
    assert scored.misses[0] == "title: applicable, and not advisory."


def test_an_error_names_the_next_step():
    with pytest.raises(RouseError, match="ROUSE_URL is not set: run `starter dev`"):
        asyncio.run(Rouse().wait("ada", "a"))
    with pytest.raises(RouseError, match="does not answer at"):
        asyncio.run(Rouse(url="http://127.0.0.1:1", token="t").call("count", {}, 0))
    with pytest.raises(TypeError, match="must take its input and a Running"):
        Rouse().job()(lambda input: 1)
