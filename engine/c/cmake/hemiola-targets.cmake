# Defines the targets, for a checkout and for an installed copy. Sets hemiola_linked and hemiola_loaded to their files:
# those for the linker, and the DLL on Windows.
function(hemiola_import include_dir lib_dir bin_dir system_libraries)
    set(static "${lib_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}hemiola${CMAKE_STATIC_LIBRARY_SUFFIX}")
    add_library(hemiola::static STATIC IMPORTED GLOBAL)
    set_target_properties(hemiola::static PROPERTIES
        IMPORTED_LOCATION "${static}" INTERFACE_LINK_LIBRARIES "${system_libraries}")

    add_library(hemiola::shared SHARED IMPORTED GLOBAL)
    if(WIN32)
        set(shared "${lib_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}hemiola.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
        set(dll "${bin_dir}/hemiola.dll")
        set_target_properties(hemiola::shared PROPERTIES IMPORTED_IMPLIB "${shared}" IMPORTED_LOCATION "${dll}")
    else()
        set(shared "${lib_dir}/libhemiola${CMAKE_SHARED_LIBRARY_SUFFIX}")
        set(dll "")
        set_target_properties(hemiola::shared PROPERTIES IMPORTED_LOCATION "${shared}")
    endif()

    set_target_properties(hemiola::static hemiola::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
    set(hemiola_linked "${static}" "${shared}" PARENT_SCOPE)
    set(hemiola_loaded "${dll}" PARENT_SCOPE)
endfunction()
