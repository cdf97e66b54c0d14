import datetime as dt

import pytest

from engine.clinic.clinic import Clinic
from engine.clinic.recovery_key import RecoveryKey, is_encrypted
from engine.clinic.storage import backups, daily
from engine.clinic.storage.daily import DailyBackups, Standing
from engine.errors import SightcastError, UnreachableError
from engine.records.databases.postgres import Login
from engine.tasks import run
from tests.support import FIELD_TABLE, store


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "drive é").mkdir()
    return tmp_path / "drive é"


@pytest.fixture
def planned(local_clinic, drive, write):
    store(local_clinic, write(FIELD_TABLE))
    daily.choose_folder(local_clinic, drive)
    return local_clinic


def test_one_backup_is_made_each_day_however_many_programs_ask(clinic, drive, write):
    store(clinic, write(FIELD_TABLE))
    assert run(DailyBackups(clinic).look()) is None
    assert daily.standing_of(clinic).is_old
    daily.choose_folder(clinic, drive)
    with Clinic(clinic.folder) as other:
        first = DailyBackups(clinic).look()
        next(first)
        assert run(DailyBackups(other).look()) is None
        made = run(first)
        assert run(DailyBackups(other).look()) is None
    assert not daily.standing_of(clinic).is_old
    made.rename(made.with_name(f"{daily.series_of(clinic).name}-20200101-120000.zip"))
    assert run(DailyBackups(clinic).look(only_encrypted=True)) is None
    assert run(DailyBackups(clinic).look()).exists()


def test_the_series_keeps_days_weeks_and_months_and_outlasts_a_pause():
    kept, start = set(), dt.datetime(2024, 1, 1, 9)
    for days in range(731):
        kept = daily.worth_keeping({*kept, last := start + dt.timedelta(days)})
    ages = sorted((last - at).days for at in kept)
    assert ages == [*range(7), 10, 17, 24, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 334]
    assert len(kept - daily.worth_keeping({*kept, last + dt.timedelta(900)})) <= 3


def test_thinning_touches_only_the_series_and_a_key_encrypts_what_is_there(planned, drive):
    series, key = daily.series_of(planned), RecoveryKey.generate()
    (other := drive / "sightcast-00000000-20200101-090000.zip").write_text("another clinic's")
    for hour in (9, 10):
        run(daily.back_up_now(planned, dt.datetime(2020, 1, 1, hour)))
    backups.set_recovery_key(planned, key)
    run(daily.back_up_now(planned))
    _, older = files = series.files()
    assert older.name.endswith("20200101-100000.zip.age")
    assert all(map(is_encrypted, files))
    assert set(drive.iterdir()) == {*files, other, series.note}

    run(backups.restore(older, trial := drive.with_name("trial"), login=Login(), key=key))
    with Clinic(trial) as restored, pytest.raises(UnreachableError, match="choose the folder"):
        run(daily.back_up_now(restored))


def test_a_missing_drive_is_not_taken_for_an_empty_folder_and_is_tried_again(planned, drive):
    now = [0]
    schedule = DailyBackups(planned, lambda: now[0])
    drive.rename(drive.with_name("unplugged"))
    drive.mkdir()
    with pytest.raises(UnreachableError, match="backup folder cannot be reached"):
        run(schedule.look())
    drive.rmdir()
    drive.with_name("unplugged").rename(drive)
    assert run(schedule.look()) is None
    now[0] += daily.LOOK_SECONDS
    assert run(schedule.look()).parent == drive


def test_a_folder_inside_the_clinic_is_refused(planned):
    with pytest.raises(SightcastError, match="lost with it"):
        daily.choose_folder(planned, planned.priors_folder)


@pytest.mark.parametrize(("days", "is_old"), [(0, False), (2, False), (3, True), (-30, True)])
def test_when_the_last_good_backup_is_old(days, is_old):
    last = dt.date.today() - dt.timedelta(days)
    assert Standing(None, "", last, has_patients=True).is_old is is_old
    assert not Standing(None, "", last, has_patients=False).is_old


def test_commands_choose_the_folder_and_back_up_by_themselves(drive, command, write):
    command("import", file := write(FIELD_TABLE))
    assert "--folder" in command("backup").messages
    assert "not encrypted" in command("backup", "--folder", drive).messages
    assert "backup" not in command("import", file).messages
    next(drive.glob("*.zip")).unlink()
    assert "Made today's backup" in command("import", file).messages
    next(drive.glob("*.zip")).unlink()
    command("backup", "--stop-daily")
    assert "backup" not in command("import", file).messages
