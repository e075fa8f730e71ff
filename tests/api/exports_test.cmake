# Fails if the shared library exports a symbol that is not the API's, prints or takes signals.
function(list_symbols variable which)
  execute_process(COMMAND ${NM} --dynamic --demangle ${which} ${LIBRARY}
                  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "\\[abi:cxx11\\]|[(@][^\n]*" "" text "${text}")
  string(REGEX MATCHALL "[^\n]+" symbols "${text}")
  set(${variable} ${symbols} PARENT_SCOPE)
endfunction()

list_symbols(exported --defined-only)
list(FILTER exported EXCLUDE REGEX
  " uvflow_[a-z_]+$| uvflow::((Imager|JobHandle|Feed)::[^:]+|[a-z_]+|(Device)?Error)$")
list_symbols(imported --undefined-only)
# `exit` cannot be among them: nvcc puts it in the host stub, never called, of each device function.
list(FILTER imported INCLUDE REGEX " (signal|sigaction|stdout|puts|std::cout|std::cerr)$")
if(exported OR imported)
  message(FATAL_ERROR "Unexpected symbols: ${exported} ${imported}")
endif()
