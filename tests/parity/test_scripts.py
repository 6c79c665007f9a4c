"""Recording scripts in Octave, and replaying them."""

import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import octcompat as oc
from octcompat.parity import Recording, Verdict, check_script, libm
from octcompat.parity.calls import counterpart
from octcompat.parity.scripts import shadows
from octcompat.parity.scripts.presentation import as_table
from octcompat.parity.scripts.recorder import RANDOM_CALLS_PER_LINE, Recorder, lacking_functions
from octcompat.parity.scripts.verdicts import replay_recording
from tests.parity.faults import plant

COURSE_SCRIPT = Path(__file__).with_name("course_script.m")
# Written by the first release, and never again: users' recordings must go on opening.
COURSE_RECORDING = COURSE_SCRIPT.with_suffix(".rec")
# The same script, recorded from the aarch64 build of Octave 11.3, less its warnings.
ARM_RECORDING = COURSE_SCRIPT.with_name("course_script_arm.rec")
COURSE_CALLS = (
    "4 load, 5 rng, 6 grp2idx, 7 zscore, 7 fcnntrain, 8 cvpartition, 9 training, 9 training, "
    "9 fitcnet, 10 test, 10 predict, 11 test, 11 confusionmat, 14 crossval, 15 kfoldfun, "
    "16 predict, 17 set.ScoreTransform, 18 predict, 19 predict, 20 rand, 21 randperm, "
    "21 randperm, 21 randperm"
)


def listed(report, *verdicts):
    chosen = [f.call for f in report.findings if not verdicts or f.verdict in verdicts]
    return ", ".join(f"{call.line} {call.name}" for call in chosen)


@pytest.fixture
def check(recorder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(code, session=recorder):
        Path("script.m").write_bytes(code.encode())
        return replay_recording(session.record("script.m"), warm_up=False)

    return run


def test_every_call_of_the_script_and_no_other_is_recorded(recorder):
    report = replay_recording(recorder.record(COURSE_SCRIPT))
    assert listed(report) == listed(report, Verdict.IDENTICAL) == COURSE_CALLS
    assert (report.recording.error, report.recording.lacking) == (None, ("raylrnd",))
    assert report.recording.calls[4].printed.count("Epoch") == 3
    assert all(f.call.seconds > 0 and f.python_seconds > 0 for f in report.findings)


def test_recording_does_not_change_what_a_script_computes(octave, check):
    code = "rng (1); c = cvpartition (9, 'KFold', 3); x = [normrnd(0, 1); test(c, 2); randi(9)];"
    report = check(f"{code} zscore (x);")
    assert report.recording.calls[-1].args[0].array.ravel().tolist() == list(
        octave.run(code, {}, "x")
    )


def test_a_stored_recording_replays_without_octave(monkeypatch):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "nowhere")
    oc.rng(7)
    report = check_script(COURSE_RECORDING)
    assert (listed(report), report.exit_code()) == (COURSE_CALLS, 0)
    assert oc.rand() == 0.32383276483316237


def one_ulp(model):
    model.LayerWeights[1][2, 0] = np.nextafter(model.LayerWeights[1][2, 0], 9)
    return model


def transposed(model):
    model.LayerWeights[1] = model.LayerWeights[1].T
    return model


def extra_draw(result):
    oc.rand()
    return result


def refuse(result):
    raise oc.OctaveError("zscore: no.")


@pytest.mark.parametrize(
    ("name", "fault", "verdict", "place", "said"),
    [
        ("fcnntrain", one_ulp, "rounding", "7 fcnntrain", "Mdl.LayerWeights{2}(3,1)"),
        ("fcnntrain", transposed, "different", "7 fcnntrain", "Mdl.LayerWeights{2}: shape"),
        ("grp2idx", lambda labels: labels - 1, "different", "6 grp2idx", "0-based"),
        ("zscore", extra_draw, "different", "7 zscore", "next draws(1)"),
        ("zscore", refuse, "different", "7 zscore", "zscore: no."),
        ("zscore", lambda z: print("hello") or z, "different", "7 zscore", "printed"),
    ],
)
def test_a_planted_fault_is_reported_at_its_line(monkeypatch, name, fault, verdict, place, said):
    # Under another C library later fits differ by rounding too, so they are left out.
    recording = Recording.load(COURSE_RECORDING)
    recording = replace(recording, calls=recording.calls[:5])
    assert name in [call.name for call in recording.calls]
    plant(monkeypatch, name, lambda real, *args: fault(real(*args)))
    report = replay_recording(recording)
    assert listed(report, verdict) == place
    assert said in as_table(report)
    assert (report.exit_code(), report.exit_code(strict=True)) == (int(verdict == "different"), 1)


def test_later_calls_use_octaves_weights_unless_they_train_again(monkeypatch):
    plant(monkeypatch, "fitcnet", lambda real, *args: real(*args, "IterationLimit", 1, rng=1))
    findings = {(f.call.line, f.call.name): f for f in check_script(COURSE_RECORDING).findings}
    assert findings[9, "fitcnet"].verdict == Verdict.DIFFERENT
    assert findings[10, "predict"].verdict == Verdict.IDENTICAL
    assert "line 9" in findings[14, "crossval"].reason


EXCUSABLE = """load fisheriris; rng (1); short = {'IterationLimit', 30};
S = fitcnet (single (meas), species, short{:}); [l, s] = predict (S, meas);
G = fitcnet (meas, species, 'Activations', 'gelu', short{:}); [l, s] = predict (G, meas);
N = fitcnet (meas, species, short{:}); [l, s] = predict (N, single (meas));
meas(1) = NaN; loss (N, meas, species, 'LossFun', 'classiferror');"""


@pytest.mark.parametrize(
    ("name", "planted", "places"),
    [
        (
            "predict",
            lambda real, *args, **kwargs: (real(*args), real(*args, **kwargs)[1] + 0.1),
            "2 predict, 3 predict, 4 predict",
        ),
        ("loss", lambda real, *args: real(*args) + 0.1, "5 loss"),
        (
            "fitcnet",
            lambda real, *args: real(*args, "IterationLimit", 3),
            "2 fitcnet, 3 fitcnet, 4 fitcnet",
        ),
    ],
)
def test_a_known_difference_does_not_excuse_another_fault(
    check, monkeypatch, name, planted, places
):
    report = check(EXCUSABLE)
    assert report.counts[Verdict.KNOWN] > 0 == report.counts[Verdict.DIFFERENT]
    plant(monkeypatch, name, planted)
    assert listed(replay_recording(report.recording, warm_up=False), Verdict.DIFFERENT) == places


def test_another_c_library_does_not_excuse_another_seed(monkeypatch):
    plant(monkeypatch, "fcnntrain", lambda real, *args: extra_draw(None) or real(*args))
    report = replay_recording(replace(Recording.load(COURSE_RECORDING), libm={}))
    assert listed(report, Verdict.DIFFERENT) == "7 fcnntrain"


def test_an_octave_that_fuses_multiply_adds_is_named():
    report = check_script(ARM_RECORDING)
    assert (listed(report), report.exit_code(), report.exit_code(strict=True)) == (
        COURSE_CALLS,
        0,
        1,
    )
    assert "fits drift apart: Octave fuses multiply-adds" in as_table(report)
    (fit,) = (finding for finding in report.findings if finding.call.name == "fitcnet")
    assert "fuses multiply-adds" in fit.reason
    assert "fuses" not in as_table(check_script(COURSE_RECORDING))


def test_another_c_library_is_named_only_if_numbers_differ(monkeypatch):
    recording = Recording.load(COURSE_RECORDING)
    recording = replace(
        recording, calls=recording.calls[:4], libm=libm.probe_python() | {"log": ""}
    )
    assert not replay_recording(recording).causes
    plant(monkeypatch, "zscore", lambda real, x: np.nextafter(real(x), 9))
    assert "another C library, which differs in log." in as_table(replay_recording(recording))


HARMLESS = [
    "'Lambda', 0",
    "'verbose', 1, 'VerboseFrequency', 2, 'StoreHistory', true",
    "'ObservationsIn', 'rows'",
    "'CrossVal', 'off', 'Leaveout', 'off', 'OptimizeHyperparameters', 'none'",
    "'ValidationData', [], 'ValidationPatience', 3, 'ValidationFrequency', 2",
    "'InitialStepSize', [], 'StandardizeResponses', false",
    "'LayerWeightsInitializer', 'glorot', 'Activations', 'tanh'",
]
SMALL = "load fisheriris; X = zscore (meas); y = X(:,1); short = {'IterationLimit', 4};"


def test_a_script_goes_on_past_matlabs_options_that_change_no_bit(check, tmp_path):
    fits = [
        f"fitcnet (X, species, {given}, short{{:}}); fitrnet (X, y, short{{:}}, {given});"
        for given in HARMLESS
    ]
    columns = "'ObservationsIn', 'columns'"
    report = check("\n".join([
        SMALL + f"M = fitcnet (X', species, {columns}, short{{:}});",
        f"predict (M, X', {columns}); margin (compact (M), X, species, 'ObservationsIn', 'rows');",
        f"loss (M, X', species, {columns}, 'LossFun', 'hinge'); edge (M, X', species, {columns});",
        *fits,
    ]))  # fmt: skip
    assert report.exit_code(strict=True) == 0, as_table(report)
    assert len(report.findings) == 8 + 2 * len(HARMLESS)
    assert "line 4: Octave ran fitcnet without 'Lambda'" in as_table(report)
    report.recording.save(tmp_path / "kept")
    assert check_script(tmp_path / "kept").exit_code(strict=True) == 0


@pytest.mark.parametrize(
    "call",
    [
        "fitcnet (X, species, 'Verbose', 0, 'Lambda', 1e-9, short{:})",
        "fitcnet (X, species, 'LayerBiasesInitializer', 'zeros', short{:})",
        "fitcnet (X, species, 'LayerWeightsInitializer', 'glorot', short{:})",
        "fitcnet (X, species, 'ValidationData', {X, species}, short{:})",
    ],
)
def test_an_option_that_changes_bits_still_stops_the_script(check, call):
    report = check(f"{SMALL} {call}; rand;")
    assert (report.findings[-1].call.name, report.exit_code()) == ("fitcnet", 2)


def test_python_is_given_the_option_that_octave_was_not(check, monkeypatch):
    plant(
        monkeypatch, "fitcnet", lambda real, *args: real(*args[:2], *args[4:], Lambda=args[3] + 1)
    )
    report = check(f"{SMALL} fitcnet (X, species, 'Lambda', 0, short{{:}});")
    assert listed(report, Verdict.DIFFERENT) == "1 fitcnet"


def test_a_recording_cannot_name_other_functions():
    recording = Recording.load(COURSE_RECORDING)
    calls = (replace(recording.calls[1], name="readmatrix"),)
    report = replay_recording(replace(recording, calls=calls))
    assert (report.findings[0].verdict, report.exit_code()) == (Verdict.NOT_SUPPORTED, 2)


@pytest.mark.parametrize(
    "content",
    [COURSE_RECORDING.read_bytes()[:500], lzma.compress(b"[]"), lzma.compress(b"[" * 10**5)],
    ids=["cut short", "other JSON", "deep JSON"],
)
def test_a_damaged_recording_is_refused(tmp_path, content):
    (tmp_path / "bad.rec").write_bytes(content)
    with pytest.raises(ValueError, match="cannot be read as a recording"):
        check_script(tmp_path / "bad.rec")


def test_replay_leaves_the_scripts_files_alone(check):
    report = check(
        "net = fitcnet ([1; 2; 3; 4], [1; 1; 2; 2], 'IterationLimit', 2); savemodel (net, 'net');\n"
        "predict (loadmodel ('net'), 2);\n"
        "A = magic (3); save -v7 data.mat A; clear A; load data; zscore (A);\n"
        "delete net data.mat"
    )
    identical = "1 fitcnet, 1 savemodel, 2 predict, 3 save, 3 load, 3 zscore"
    assert listed(report, Verdict.IDENTICAL) == identical
    assert listed(report, Verdict.KNOWN) == "2 loadmodel"
    assert [path.name for path in Path().iterdir()] == ["script.m"]


def test_the_scripts_own_functions_are_followed(check):
    Path("helper.m").write_text("function helper ()\n  randperm (3); geomean (1);\nend\n")
    Path("zscore.m").write_text("function z = zscore (x)\n  z = x;\nend\n")
    report = check("\ufeffhelper ();\r\nzscore (1); cellfun (@grp2idx, {1});\r\n")
    calls = [(call.file, call.line, call.name) for call in report.recording.calls]
    assert calls == [("helper.m", 2, "randperm"), ("script.m", 2, "grp2idx")]
    assert report.recording.lacking == ("geomean",)


def test_other_models_are_not_supported(check):
    report = check(
        "cv = crossval (fitcknn ((1:8)', [1; 1; 1; 1; 2; 2; 2; 2]), 'KFold', 2);\nkfoldLoss (cv);"
    )
    assert listed(report, Verdict.NOT_SUPPORTED) == listed(report) == "2 kfoldLoss"
    assert (report.recording.lacking, report.exit_code()) == (("fitcknn",), 2)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("rand;\nerror ('boom');", "script.m, line 2: boom"),
        ("rand; pause;\nx = input ('n? ');", "line 2: input: a script that is being checked"),
        ("rand;\nx = (;", "syntax error"),
        ("x = 1;", "made no call"),
    ],
)
def test_a_script_that_fails_or_has_nothing_to_compare(check, code, said):
    report = check(code)
    assert said in as_table(report)
    assert report.exit_code() == 2


def test_a_long_loop_of_draws_is_cut_short(check):
    report = check(f"for i = 1:{RANDOM_CALLS_PER_LINE + 5}, rand; end")
    assert report.counts[Verdict.IDENTICAL] == RANDOM_CALLS_PER_LINE
    assert f"rand() x{RANDOM_CALLS_PER_LINE}" in as_table(report)
    assert "line 1: only the first" in report.recording.notes[0]


def test_calls_before_an_exit_or_a_crash_are_kept(check):
    with Recorder(timeout=60) as session:
        report = check("rand;\nexit (0);", session)
        assert (listed(report), report.exit_code()) == ("1 rand", 0)
        report = check("rand;\nexit (3);", session)
        assert (report.recording.error, report.exit_code()) == ("it exited with status 3", 2)
        layers = "{eye(2), ones(2, 3)}, {[0; 0], [0; 0]}"
        report = check(f"rand;\nfcnnpredict ({layers}, 'relu', 'linear', [1, 2]);", session)
        assert [finding.verdict for finding in report.findings] == ["identical", "known difference"]
        assert "Octave ended" in report.recording.error


def test_a_call_that_octave_did_not_finish_is_not_different():
    recording = Recording.load(COURSE_RECORDING)
    calls = (recording.calls[1], replace(recording.calls[2], crashed=True, outputs=()))
    report = replay_recording(replace(recording, calls=calls, error="Octave did not finish."))
    assert (listed(report, Verdict.NOT_SUPPORTED), report.exit_code()) == ("6 grp2idx", 2)


def test_a_table_is_read_from_the_recording(check):
    Path("t.csv").write_text("a,b\n0.1,x\n3,y\n")
    report = check("T = readtable ('t.csv', 'Delimiter', ',');\ndelete t.csv")
    assert listed(report, Verdict.IDENTICAL) == "1 readtable"


def test_a_script_goes_on_after_reading_from_a_figure(check):
    report = check("h = plot (1:2); h(1); x = xlim; a = axis;\nrand (2, round (x(2) + a(4)));")
    assert (listed(report), report.exit_code()) == ("2 rand", 0)


def test_a_function_beside_a_script_elsewhere_is_noted(recorder, tmp_path):
    (tmp_path / "zscore.m").write_text("function z = zscore (x)\n  z = x;\nend\n")
    (tmp_path / "s.m").write_text("zscore (1:3);")
    assert "zscore.m beside the script was not used" in recorder.record(tmp_path / "s.m").notes[0]


def test_variables_comments_and_text_are_not_taken_for_functions(tmp_path):
    (tmp_path / "s.m").write_text(
        "range = 1; [pca, x] = deal (1); s.ttest = x'; kmeans (x'); % anova1\n"
        '%{\nfitlm\n%}\nf = @(mad) mad + range; disp ("a \\" corr"); grp2idx (x) == tiedrank (x)'
    )
    names = "range pca ttest kmeans anova1 fitlm mad corr grp2idx tiedrank"
    assert lacking_functions(tmp_path / "s.m", names.split()) == ("kmeans", "tiedrank")


def test_everything_that_both_have_is_recorded(recorder):
    recorded = {*shadows.FUNCTIONS, *shadows.CLASSES, *shadows.METHODS}
    shared = {name for name in recorder.package_files if hasattr(oc, name)}
    assert shared - recorded <= set(shadows.FIGURES) <= set(oc.__all__)
    assert all(counterpart(name) is getattr(oc, name) for name in recorded)


def test_cores_statistics_are_checked_and_its_other_functions_named(check):
    report = check(
        "X = reshape (sin (1:12), 4, 3); [Z, c] = normalize (X); cov (Z); corr (Z);\n"
        "for k = 1:12, mean (X(:, 1)); end\nrange = sum (exp (X)); [~, f, ties] = mode (X(:));"
    )
    assert [call.name for call in report.recording.calls] == [
        *("normalize", "cov", "corr", *["mean"] * 10, "mode")
    ]
    assert {f.call.name for f in report.findings if f.verdict != Verdict.IDENTICAL} <= {"corr"}
    assert report.exit_code() == 0
    assert report.recording.notes == (
        "script.m, line 2: only the first 10 calls of mean were recorded.",
    )
    assert "not checked here: exp, reshape, sin, sum\n" in as_table(report)
