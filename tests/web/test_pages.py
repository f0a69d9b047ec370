import re

from synthetic import draw_noise, encode
from web.helpers import Person, leaf, text_of


def checked_crop(page):
    return re.search(r'name="crop" value="([^"]*)" checked', page.text)[1]


def test_the_form_shows_what_the_model_knows(person, toy_model):
    page = text_of(person.get("/diagnose"))
    assert all(toy_model.catalog.name(label) in page for label in toy_model.labels)
    assert "Mine is not listed" in page


def test_a_result_shows_probabilities_and_advice(person, toy_model):
    page, entry = text_of(person.diagnose()), toy_model.catalog.entry("apple___rust")
    assert f"<h1>{entry.name}</h1>" in page
    assert re.search(r"Most likely · >?\d+%", page)
    for text in (entry.signs, *entry.actions, toy_model.catalog.notice()):
        assert text in page


def test_doubtful_answers_ask_for_a_better_photo_and_give_no_treatment(person):
    for photos, headline in [
        ([leaf("apple___rust"), leaf("maize___healthy")], "Not sure"),
        ([encode(draw_noise())], "Not recognised"),
    ]:
        page = person.diagnose(*photos).text
        assert f"<h1>{headline}</h1>" in page
        assert "A better photo can help" in page
        assert "What to do" not in page


def test_no_better_photo_is_asked_for_when_none_could_help(person):
    page = person.diagnose(leaf("squash___powdery_mildew")).text
    assert "knows only one condition" in page
    assert "A better photo can help" not in page


def test_an_unlisted_crop_is_not_diagnosed(person):
    page = person.diagnose(crop="not-listed").text
    assert "<h1>Not recognised</h1>" in page
    assert "has not learned your crop" in page


def test_the_last_crop_and_plot_are_remembered(person):
    assert checked_crop(person.get("/diagnose")) == ""
    person.diagnose(crop="apple", plot="East", note="only this once")
    form = person.get("/diagnose")
    assert checked_crop(form) == "apple"
    assert 'name="plot" value="East"' in form.text
    assert "only this once" not in form.text


def test_a_refused_form_keeps_what_was_typed(person):
    page = person.diagnose(b"junk", crop="maize", note="a long note")
    assert (page.status_code, checked_crop(page)) == (422, "maize")
    assert "leaf-0.jpg" in page.text
    assert "a long note" in page.text


def test_a_form_without_photos_asks_for_some(person):
    page = person.submit("/diagnose")
    assert page.status_code == 422
    assert re.search(r'role="alert">.*Add 1 to 5 photos', page.text)


def test_a_scan_can_be_confirmed_annotated_and_deleted(person):
    path = person.diagnose().url.path
    assert "Confirmed by you" in person.submit(f"{path}/correction", label="apple___rust").text
    assert "Is this right?" in person.submit(f"{path}/correction").text
    assert "North · sprayed" in person.submit(f"{path}/details", plot="North", note="sprayed").text
    assert "No scans yet" in person.submit(f"{path}/delete").text


def test_paging_keeps_the_filters(person):
    for _ in range(2):
        person.diagnose(plot="东 & 西", crop="not-listed")
    page = person.get("/scans", params={"plot": "东 & 西", "page_size": 1})
    older = person.get(re.search(r'rel="next" href="([^"]+)"', text_of(page))[1])
    assert (older.url.params["plot"], older.url.params["page"]) == ("东 & 西", "2")
    assert "No scans match" in person.get("/scans?plot=elsewhere").text


def test_times_are_shown_in_the_chosen_zone(person):
    person.diagnose()
    person.submit("/account/preferences", time_zone="Asia/Kolkata")
    assert "Asia/Kolkata" in person.get("/statistics").text
    assert person.submit("/account/preferences", time_zone="../../etc/passwd").status_code == 422


def test_the_user_picks_a_model_and_it_is_remembered(two_model_app):
    person = Person(two_model_app).register()
    assert 'href="/diagnose?model=cultivars"' in person.get("/diagnose").text
    assert "红星" in person.diagnose(leaf("apple___healthy"), model="cultivars").text
    assert 'name="model" value="cultivars"' in person.get("/diagnose").text


def test_the_guide_has_a_page_for_every_class_and_a_models_own_entries(two_model_app, toy_model):
    visitor = Person(two_model_app)
    links = re.findall(r'href="(/guide\?[^"]*label=[^"]+)"', text_of(visitor.get("/guide")))
    assert len(links) == len(toy_model.labels)
    assert all("What to do" in visitor.get(link).text for link in links)
    assert "with a blunt tip" in visitor.get("/guide?model=cultivars&label=红星").text
    assert "no description" in visitor.get("/guide?model=cultivars&label=Gala").text
    assert visitor.get("/guide?label=nothing").status_code == 404
