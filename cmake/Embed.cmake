# daysync_embed(TARGET FUNCTION FOLDER FILE...) defines `EmbeddedFiles daysync::FUNCTION()` in TARGET, which gives each
# FILE under its path from FOLDER. Declare it where it is used; daemon/embedded.hpp has the types.
# The build runs this same file as a script, whenever one of the files has changed.

function(daysync_embed target function folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  set(files)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${folder} NORMALIZE)
    list(APPEND files ${file})
  endforeach()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -Dfunction=${function} -Dfolder=${folder} "-Dfiles=${files}" -Doutput=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  set(arrays "")
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${folder} OUTPUT_VARIABLE name)
    string(MD5 id ${name})
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND arrays "  static constexpr char file_${id}[] = {${bytes} 0};\n")
    string(APPEND entries "      {\"${name}\", {file_${id}, sizeof file_${id} - 1}},\n")
  endforeach()
  file(WRITE ${output} "#include \"daemon/embedded.hpp\"

namespace daysync {
EmbeddedFiles ${function}() {
${arrays}  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
}
")
endif()
