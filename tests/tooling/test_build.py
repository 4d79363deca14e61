"""An incremental build must give what a clean one does."""

from tests.harness import ROOT


def test_an_object_depends_on_the_protos_that_were_precompiled_for_it():
    # mirror.cc holds sessions by value, and has their header only from the precompiled one.
    included = ROOT / "bazel-bin/client/cli/connect/_objs/mirror/mirror.d"
    assert "erun/status/v1/session.pb.h" in included.read_text()
