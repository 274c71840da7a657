from lab import tools


def test_installed_binary_accepts_the_installed_example(host):
    prefix = host.scratch()
    host.run([tools.installed("cmake"), "--install", tools.binary().parent, "--prefix", prefix])
    checked = host.run([prefix / "bin/rdmawatch", "config", "check", "--config",
                        prefix / "share/rdmawatch/rdmawatch.yaml"], check=False)
    assert checked.status == 0
    assert (prefix / "share/doc/rdmawatch/README.md").is_file()
