from lab import tools


def test_an_install_from_source_accepts_its_example_and_its_unit_names_its_binary(host):
    prefix = host.scratch()
    host.run([tools.installed("cmake"), "--install", tools.binary().parent, "--prefix", prefix])
    checked = host.run([prefix / "bin/rdmawatch", "config", "check", "--config",
                        prefix / "share/rdmawatch/rdmawatch.yaml"], check=False)
    assert checked.status == 0
    assert (prefix / "share/doc/rdmawatch/README.md").is_file()
    assert f"\nExecStart={prefix}/bin/rdmawatch serve" in (prefix / "lib/systemd/system/rdmawatch.service").read_text()
