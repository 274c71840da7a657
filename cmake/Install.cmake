install(TARGETS rdmawatch)
install(DIRECTORY config/ packaging/slurm packaging/node-problem-detector
        DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmawatch USE_SOURCE_PERMISSIONS)
install(FILES systemd/rdmawatch.service DESTINATION lib/systemd/system)
install(DIRECTORY systemd/drop-ins DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmawatch/systemd)
install(DIRECTORY dashboards/json DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmawatch/dashboards)
install(FILES dashboards/provisioning.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmawatch/dashboards)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
