# What is installed, and where. packaging/CMakeLists.txt includes this too, for a binary that is built already.
get_filename_component(top ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(data ${CMAKE_INSTALL_DATADIR}/rdmawatch)

# Installs the files that match a glob, with the commands in them pointing at the installed binary.
# The prefix is known only at install time.
function(install_with_binary_path glob destination)
  string(CONFIGURE [[
    set(bindir "@CMAKE_INSTALL_BINDIR@")
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    set(folder "@destination@")
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    file(GLOB files "@top@/@glob@")
    foreach(file IN LISTS files)
      file(INSTALL "${file}" DESTINATION "${folder}")
      cmake_path(GET file FILENAME name)
      file(READ "${file}" text)
      string(REGEX REPLACE "(\nExec[A-Za-z]+=[-+!]*|\"path\": \")(/usr/bin/)?rdmawatch" "\\1${bindir}/rdmawatch"
             text "${text}")
      file(WRITE "$ENV{DESTDIR}${folder}/${name}" "${text}")
    endforeach()
  ]] code @ONLY)
  install(CODE "${code}")
endfunction()

if(TARGET rdmawatch)
  install(TARGETS rdmawatch)
endif()

install_with_binary_path(systemd/*.service lib/systemd/system)
install_with_binary_path(systemd/drop-ins/*.conf ${data}/systemd/drop-ins)
install_with_binary_path(packaging/node-problem-detector/*.json ${data}/node-problem-detector)
# Inactive here: it would take the devices from a site's own group or mode on every node.
install(FILES ${top}/systemd/90-rdmawatch-umad.rules DESTINATION ${data}/udev)
install(FILES ${top}/systemd/sysusers/rdmawatch.conf DESTINATION lib/sysusers.d)

install(DIRECTORY ${top}/config/ DESTINATION ${data})
install(PROGRAMS ${top}/packaging/slurm/health-check.sh ${top}/packaging/slurm/prolog.sh DESTINATION ${data}/slurm)
install(PROGRAMS ${top}/packaging/node-problem-detector/bundle.sh DESTINATION ${data}/node-problem-detector)
install(FILES ${top}/packaging/node-problem-detector/daemonset.yaml DESTINATION ${data}/node-problem-detector)
install(DIRECTORY ${top}/dashboards/json DESTINATION ${data}/dashboards)
install(FILES ${top}/dashboards/provisioning.yml DESTINATION ${data}/dashboards)
install(FILES ${top}/README.md ${top}/LICENSE TYPE DOC)
install(DIRECTORY ${top}/docs TYPE DOC)
