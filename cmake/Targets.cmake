# How every target of the project is compiled.

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -Werror)

# Adds the C++ files under the current folder to `target`. Each folder is one group of a unity build, which the
# linter uses to parse the libraries' headers once a folder.
function(daysync_sources target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp)
  # A folder with a CMakeLists.txt of its own is another target's.
  file(GLOB lists */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    file(GLOB_RECURSE theirs ${folder}/*.cpp)
    list(REMOVE_ITEM files ${theirs})
  endforeach()
  target_sources(${target} PRIVATE ${files})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Lets `target` and its users include the current folder, as "core/..." or "connectors/mysql/...", and nothing else
# of the tree. An include against the arrows of docs/architecture.md therefore does not compile.
function(daysync_headers target)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

function(daysync_library target)
  add_library(${target} STATIC)
  daysync_sources(${target})
  daysync_headers(${target})
endfunction()

function(daysync_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
