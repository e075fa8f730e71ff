find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

uvflow_test(report_test
  SOURCES documents_test.cpp preview_scaling_test.cpp preview_test.cpp text_test.cpp
  LIBRARIES uvflow_report uvflow_fits nlohmann_json::nlohmann_json PNG::PNG)
